"""Course A, estimation and model fitting, as lecture notes. The prose is written here, and the rest is derived."""

import numpy as np
from figures import likelihood_curves, likelihood_with_a_jump, risks, sampling_laws

import symstat as ss

SAMPLE_VARIANCE = "sum((x - mean(x))^2)/(n - 1)"


class Models:
    def __init__(self) -> None:
        self.law = ss.any_law()
        self.bernoulli, self.poisson = ss.load("bernoulli"), ss.load("poisson")
        self.normal, self.gamma, self.uniform = ss.load("normal"), ss.load("gamma"), ss.load("uniform")
        self.exponential, self.laplace = ss.load("exponential"), ss.load("laplace-scale")
        self.angular = ss.load("linear-angular")
        self.binomial = ss.Model(
            "binomial(n, x) p^x (1 - p)^(n - x)", "x = 0, 1, ..., n", "0 < p < 1", "n = 1, 2, ...", sample_size=1
        )
        self.counts = self.poisson.sample(20, seed=1, lambda_=3).astype(int)
        self.waits = self.gamma.sample(60, seed=2, alpha=2.5, lambda_=0.5).round(2)


def estimators(notes: ss.Document, m: Models) -> None:
    notes.section("Estimators").prose(r"""
        We observe $X_1, \dots, X_n$, independent and with one law $f(x; \theta)$, and want to learn $\theta$.
        A *statistic* is any function of the observations that does not involve $\theta$. When we use it to guess
        $\theta$ we call it an *estimator*, and its value on the data in hand an *estimate*.

        Another sample would have given another estimate. So an estimator is a random variable, and its law, the
        *sampling distribution*, tells us how far to trust it. The standard deviation of that law is the
        *standard error*.
    """)
    mean = m.poisson.estimator("mean(x)")
    notes.subsection("The mean of Poisson counts").add(m.poisson, mean.distribution(), mean.standard_error())
    notes.prose(r"""
        The standard error depends on the very $\lambda$ that we do not know. Putting the estimate in its place gives
        the *plug-in* standard error:
    """).result(m.poisson.standard_error())
    fit = m.poisson.fit(m.counts)
    notes.prose(
        r"For example, the counts {counts} give the estimate {estimate}, with standard error {se}.",
        counts=", ".join(map(str, m.counts)),
        estimate=round(fit.estimates["lambda"], 2),
        se=round(fit.se["lambda"], 2),
    )


def bias_and_variance(notes: ss.Document, m: Models) -> None:
    notes.section("Bias, variance and mean squared error").prose(r"""
        An estimator $W$ can miss $\theta$ in two ways. It can be centred in the wrong place, by its *bias*
        $\operatorname{E}[W] - \theta$, and it can scatter about its centre, by its variance. The *mean squared error*
        counts both.
    """)
    notes.add(m.law.mse_decomposition())
    notes.subsection("Estimating a variance").prose(r"""
        The next results hold for any law with mean $\mu$ and variance $\sigma^2$. Start with the sample variance,
        usually called $S^2$, whose divisor is $n - 1$.
    """)
    by_n = m.law.estimator("mean((x - mean(x))^2)", "sigma^2")
    notes.add(m.law.estimator(SAMPLE_VARIANCE, "sigma^2").expectation())
    notes.prose(
        r"The sample variance is therefore unbiased. If $W$ has the divisor $n$ instead, it is too small on average: "
        "{mean}, and {bias}.",
        mean=by_n.expectation(),
        bias=by_n.bias(),
    )
    notes.subsection("Biased, yet consistent").prose(r"""
        An estimator is *consistent* if, for every $\varepsilon > 0$, the chance that it misses by more than
        $\varepsilon$ tends to zero as $n$ grows. A bias that fades does not prevent that.
    """)
    notes.add(by_n.consistent())


def method_of_moments(notes: ss.Document, m: Models) -> None:
    notes.section("The method of moments").prose("""
        By the law of large numbers, sample moments settle at the moments of the population. So write as many moments
        as there are parameters in terms of those parameters, and solve.
    """)
    notes.subsection("Bernoulli and Poisson").add(m.bernoulli, m.bernoulli.mom())
    notes.prose("For Poisson counts {mean}, so in the same way {mom}.", mean=m.poisson.mean(), mom=m.poisson.mom())
    notes.subsection("Normal").add(m.normal, m.normal.mom())
    notes.subsection("Gamma").add(m.gamma, m.gamma.moment("k"), m.gamma.mom())
    notes.subsection("An estimate that the model forbids").add(m.angular, m.angular.mean(), m.angular.mom())
    cosines = [0.9, 0.4, -0.2, 0.7, 0.6]
    notes.prose(
        r"The sample {sample} gives the estimate {estimate}, though $\omega$ cannot exceed $1$.",
        sample=cosines,
        estimate=round(float(np.squeeze(m.angular.mom().numeric(cosines))), 2),
    )


def bootstrap(notes: ss.Document, m: Models) -> None:
    notes.section("The bootstrap").prose(r"""
        The sampling distribution of the gamma model's moment estimators is out of reach of algebra. If we knew the
        true law we could simulate it. The bootstrap simulates from an estimate of that law instead:

        - the *parametric* bootstrap draws samples of size $n$ from the fitted model;
        - the *nonparametric* bootstrap draws them from the data, with replacement, and so does not lean on the model.

        Each new sample gives a replicate $\theta^*$ of the estimate $\hat\theta$. The standard deviation of the
        replicates is the bootstrap standard error. With $q_a$ the $a$-quantile of the replicates, there are three
        common 95% intervals:

        - the *percentile* interval, $(q_{0.025},\ q_{0.975})$;
        - the *reflected* interval, $(2\hat\theta - q_{0.975},\ 2\hat\theta - q_{0.025})$, which takes
          $\theta^* - \hat\theta$ as a stand-in for $\hat\theta - \theta$;
        - the *bootstrap-t* interval, $(\hat\theta - t_{0.975}\,\mathrm{se},\ \hat\theta - t_{0.025}\,\mathrm{se})$,
          where $t_a$ is a quantile of $(\theta^* - \hat\theta)/\mathrm{se}^*$, and $\mathrm{se}^*$ is each
          replicate's own standard error.
    """)
    fit = m.gamma.fit(m.waits, method="mom")
    notes.prose(
        r"""We simulated {n} waiting times from a gamma law. The method of moments gives $\hat\alpha = {alpha}$ and
        $\hat\lambda = {rate}$. For the shape $\alpha$, 2000 replicates of each kind give:""",
        n=len(m.waits),
        alpha=round(fit.estimates["alpha"], 2),
        rate=round(fit.estimates["lambda"], 2),
    )
    runs = {"Parametric": fit.bootstrap(2000, True, seed=3), "Nonparametric": fit.bootstrap(2000, False, seed=3)}
    kinds = ("percentile", "reflected", "t")
    rows = [
        [name, f"{run.se['alpha']:.2f}", *("({:.2f}, {:.2f})".format(*run.interval(kind)["alpha"]) for kind in kinds)]
        for name, run in runs.items()
    ]
    notes.table(rows, ["Bootstrap", "Standard error", "Percentile", "Reflected", "Bootstrap-t"])
    caption = (
        "The parametric bootstrap, with the estimates (solid) and percentile intervals (dashed). "
        "Its skew is why the intervals differ."
    )
    notes.figure(runs["Parametric"].plot(), caption, name="bootstrap")


def maximum_likelihood(notes: ss.Document, m: Models) -> None:
    notes.section("Maximum likelihood").prose(r"""
        The *likelihood* $L(\theta)$ is the joint density of the data, read as a function of $\theta$. The maximum
        likelihood estimator (MLE) is the $\theta$ that makes it greatest. We work with $\ell = \log L$, whose
        derivative is the *score*. A root of the score need not be a maximum, so each time we check that it is.
    """)
    notes.subsection("Poisson").add(m.poisson.mle())
    notes.prose(r"If every count is zero there is no root, and $\ell$ is greatest in the limit $\lambda \to 0$.")
    curves = likelihood_curves(m.poisson, [m.counts[:5], m.counts], np.linspace(0.8, 6.5, 200), r"$\lambda$")
    notes.figure(curves, "The first five of our counts, and all of them. More data give a sharper peak.", name="peaks")
    notes.subsection("Normal").prose("The check here uses a fact about exponential families, which we meet later.")
    notes.add(m.normal.mle())
    notes.prose(r"The divisor is $n$ and not $n - 1$, so this estimator of $\sigma^2$ is biased.")
    notes.subsection("Binomial").add(m.binomial, m.binomial.mle())
    notes.subsection("Exponential").add(m.exponential, m.exponential.mle())
    notes.prose(r"The mean is unbiased for $1/\lambda$, but its reciprocal is too large on average.")
    notes.add(m.exponential.estimator(m.exponential.mle()).bias())
    notes.figure(
        sampling_laws(m.exponential, "1/mean(x)", r"$\hat\lambda$", [5, 40], 6, lambda_=2),
        r"The sampling distribution of the MLE when $\lambda = 2$: simulated, and exact.",
        name="sampling",
    )
    notes.subsection("Gamma: no closed form").add(m.gamma.mle())
    caption = "The gamma model, fitted to the waiting times by maximum likelihood."
    notes.figure(m.gamma.fit(m.waits).plot(kind="histogram"), caption, name="fit")
    notes.subsection("Uniform: no root at all").add(m.uniform)
    notes.prose(
        r"Write $x_{(n)}$ for the greatest observation, and $\mathbf 1\{A\}$ for $1$ if $A$ holds and $0$ if not."
    )
    notes.add(m.uniform.mle())
    jump = likelihood_with_a_jump(m.uniform, m.uniform.sample(6, seed=4, theta=1), r"$\theta$")
    notes.figure(jump, "The likelihood of six uniform observations, which are marked on the axis.", name="jump")
    zero = m.poisson.probability("x = 0")
    notes.subsection("Invariance").prose("Take the chance that a Poisson count is zero, {zero}.", zero=zero)
    notes.add(m.poisson.mle(zero))


def large_samples(notes: ss.Document, m: Models) -> None:
    notes.section("Large samples").subsection("Consistency").prose(r"""
        Why should the peak of the likelihood be near the truth? Because $\ell/n$ is an average, and its limit is
        greatest at the true parameter. Here is the argument for the exponential model, with $\lambda_0$ the true rate.
    """)
    notes.add(m.exponential.mle_consistency())
    notes.subsection("Fisher information").prose(r"""
        The *information* in one observation is the variance of its score. Where we may differentiate
        $\int f = 1$ twice under the integral sign, the score has mean zero, and its variance is also minus the expected
        curvature of the log-density:
        $$I_1(\theta) = \operatorname{E}\left[\left(\frac{\partial \log f}{\partial \theta}\right)^2\right]
        = -\operatorname{E}\left[\frac{\partial^2 \log f}{\partial \theta^2}\right].$$
        Take the Poisson model, by its curvature first.
    """)
    notes.add(m.poisson.fisher())
    score = m.poisson.score().value
    one = (score[0] if isinstance(score, tuple) else score).replace(ss.SampleSum, lambda term: term)
    notes.prose("The variance of the score gives the same:")
    notes.result(m.poisson.expect(one.subs(m.poisson.declaration.size, 1) ** 2))
    notes.prose("With several parameters the information is a matrix. Take the gamma model.").add(m.gamma.fisher())
    notes.subsection("Asymptotic normality").prose("We return to the Poisson model for the rest of this section.")
    notes.add(m.poisson.asymptotic_law())
    notes.subsection("Wald intervals").add(m.poisson.interval("wald"))
    low, high = m.poisson.fit(m.counts).interval("wald")["lambda"]
    notes.prose(r"For our counts it runs from {low} to {high}.", low=round(low, 2), high=round(high, 2))
    notes.subsection("Wald and likelihood-ratio tests").prose(r"""
        To test $\lambda = 2$ we can ask how far the estimate lies from $2$, or how far the log-likelihood falls
        between the two. The first is Wald's test, and the second the likelihood-ratio test.
    """)
    tests = {"Wald": m.poisson.test("lambda = 2", "wald"), "Likelihood ratio": m.poisson.test("lambda = 2", "lr")}
    notes.add(*tests.values(), recalling=[m.poisson.mle()]).prose("On our counts they give:")
    rows = [[name, f"{t.numeric(m.counts):.2f}", f"{t.p_value(m.counts):.2g}"] for name, t in tests.items()]
    notes.table(rows, ["Test", "Statistic", "p-value"])


def efficiency(notes: ss.Document, m: Models) -> None:
    notes.section("Efficiency").subsection("The Cramér–Rao bound").prose(
        r"""
        In a regular model, an unbiased estimator of $\theta$ has covariance $1$ with the score. By the Cauchy–Schwarz
        inequality its variance is then at least the reciprocal of the information in the sample. Its *efficiency* is
        that bound over its variance. For the Poisson model we found {information}.
    """,
        information=m.poisson.fisher(),
    )
    notes.add(m.poisson.crlb(), m.poisson.estimator("mean(x)").efficiency(), recalling=[m.poisson.fisher()])
    notes.prose("The bound needs regularity. The uniform model lacks it.").add(m.uniform.crlb())
    notes.subsection("Relative efficiency").prose(r"""
        The efficiency of $T_1$ relative to $T_2$ is $\operatorname{Var}(T_2)/\operatorname{Var}(T_1)$, so that above
        $1$ favours $T_1$. For the uniform model, compare two unbiased estimators: the maximum, scaled up, and twice
        the mean.
    """)
    notes.add(m.uniform.estimator("(n + 1)/n * max(x)").efficiency("2 mean(x)"))
    rivals = {r"$2\bar X$": "2 mean(x)", "$X_{(n)}$": "max(x)", "$(n+1)X_{(n)}/n$": "(n + 1)/n * max(x)"}
    notes.figure(risks(m.uniform, rivals, theta=1), r"Three estimators of the end point $\theta = 1$.", name="risks")
    notes.subsection("The best unbiased estimator").prose(r"""
        An unbiased estimator whose variance is least for every $\theta$ is the *uniformly minimum variance unbiased
        estimator* (UMVUE). One that attains the bound is the UMVUE, but the UMVUE need not attain it. For the
        exponential rate, the method at the end of these notes gives the UMVUE, whose variance exceeds the bound:
    """)
    best = m.exponential.umvue("lambda")
    notes.result(best).table(
        [[m.exponential.estimator(best).variance(), m.exponential.crlb("lambda")]], ["Its variance", "The bound"]
    )


def sufficiency(notes: ss.Document, m: Models) -> None:
    notes.section("Sufficiency").prose(r"""
        A statistic $T$ is *sufficient* if the law of the sample given $T$ does not involve $\theta$: once $T$ is
        known, the rest is noise. The *factorisation theorem* says that this happens just when the joint density is
        $g(T; \theta)\,h(x_1, \dots, x_n)$. A sufficient statistic that is a function of every other is *minimal*.
    """)
    notes.subsection("Bernoulli").add(m.bernoulli.sufficient())
    notes.subsection("Laplace, with mean zero").add(m.laplace, m.laplace.sufficient())
    notes.subsection("Normal").add(m.normal.sufficient())
    notes.prose("A one-to-one function of a sufficient statistic carries the same information.")
    notes.add(m.normal.is_sufficient("mean(x), sum((x - mean(x))^2)"))
    notes.subsection("Exponential families").prose(r"""
        In all three the parameters meet the data only through a few sums. That is the mark of an *exponential family*:
        its log-density is $\sum_{k=1}^K \eta_k(\theta)\,T_k(x) - A(\theta) + \log h(x)$ on a fixed support, and the
        $K$ sums $\sum_i T_k(x_i)$ are then sufficient. The Poisson model has $K = 1$.
    """)
    notes.add(m.poisson.exponential_family()).prose("The gamma model has $K = 2$.").add(m.gamma.exponential_family())


def rao_blackwell(notes: ss.Document, m: Models) -> None:
    notes.section("Rao–Blackwell").prose(r"""
        Let $W$ be unbiased and $T$ sufficient. Then $\operatorname{E}[W \mid T]$ is a statistic, because $T$ is
        sufficient, and it has the mean of $W$. Its variance is no greater, because
        $$\operatorname{Var}(W) = \operatorname{Var}(\operatorname{E}[W \mid T])
        + \operatorname{E}[\operatorname{Var}(W \mid T)].$$
        So we may start from any unbiased estimator, however crude, and improve it.
    """)
    notes.subsection("Poisson").add(m.poisson.estimator("x[1]").rao_blackwell())
    notes.subsection("Uniform").add(m.uniform.estimator("2 x[1]").rao_blackwell())
    notes.subsection("Lehmann–Scheffé").prose(r"""
        A sufficient $T$ is *complete* if no function of it but zero has mean zero for every $\theta$. Then only one
        function of $T$ is unbiased, every start leads to it, and it is the UMVUE. Here is the exponential rate.
    """)
    notes.add(m.exponential.umvue("lambda"))


def course() -> ss.Document:
    notes, models = ss.Document("Estimation and model fitting"), Models()
    for chapter in (
        estimators,
        bias_and_variance,
        method_of_moments,
        bootstrap,
        maximum_likelihood,
        large_samples,
        efficiency,
        sufficiency,
        rao_blackwell,
    ):
        chapter(notes, models)
    return notes
