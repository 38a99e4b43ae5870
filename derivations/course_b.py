"""Course B, statistical inference and linear models, as slides. The prose is written here, and the rest is derived."""

import numpy as np
from figures import likelihood_with_a_jump, risks

import symstat as ss

PEOPLE = {"age": [18, 20, 25], "gender": [1, 0, 1], "distance": [5, 6, 2], "weight": [50, 60, 70]}


class Models:
    def __init__(self) -> None:
        self.law, self.bernoulli = ss.any_law(), ss.load("bernoulli")
        self.normal, self.uniform = ss.load("normal"), ss.load("uniform")
        self.line, self.general = ss.LinearModel("y ~ x"), ss.LinearModel()
        self.people = ss.LinearModel("weight ~ age + gender + distance", PEOPLE)

    def plants(self) -> dict[str, np.ndarray]:
        """Simulated growth, in which water and light act alike."""
        water, light = self.uniform.sample((2, 40), seed=1, theta=10).round(1)
        noise = self.normal.sample(40, seed=2, mu=0, sigma2=4)
        return {"water": water, "light": light, "growth": (5 + 1.2 * water + 1.2 * light + noise).round(1)}


def inference(slides: ss.Document, m: Models) -> None:
    slides.section("Lecture 1: Inference").subsection("Point and interval estimation").prose(
        r"""
        We observe $X_1, \dots, X_n$, independent, from a law with an unknown parameter $\theta$.

        - A *point estimator* is one function of the sample, offered as a guess at $\theta$.
        - A 95% *confidence interval* is a pair of such functions that enclose $\theta$ in 95% of samples.

        For a normal mean, with the variance unknown, the usual point estimator is {mean}.
    """,
        mean=m.normal.mle("mu"),
    )
    slides.subsection("An interval for a normal mean").prose(r"Let the law be $N(\mu, \sigma^2)$.")
    slides.add(m.normal.interval("exact", "mu"), brief=True)
    slides.subsection("What makes an estimator good?").prose(r"""
        Let $W$ estimate $\theta$. We would like it to be:

        - **Unbiased:** $\operatorname{E}[W] = \theta$, whatever $\theta$ is.
        - **Sufficient:** given $W$, the rest of the sample says nothing about $\theta$.
        - **Consistent:** $\operatorname{P}(|W - \theta| > \varepsilon) \to 0$ for every $\varepsilon > 0$.
        - **Consistent in mean square:** $\operatorname{E}[(W - \theta)^2] \to 0$.
        - **Best asymptotically normal:** $\sqrt n\,(W - \theta)$ tends to a normal law with mean zero and the
          variance of the Cramér–Rao bound, $1/I_1(\theta)$, where $I_1$ is the information of lecture 6.

        Of two unbiased estimators, the efficiency of $T_1$ relative to $T_2$ is
        $\operatorname{Var}(T_2)/\operatorname{Var}(T_1)$.
    """)
    slides.subsection("Two kinds of consistency").add(m.law.mse_decomposition(), brief=True).prose("""
        By Chebyshev's inequality, consistency in mean square gives simple consistency. The converse fails, even for
        an unbiased estimator: the variance must vanish too.
    """)
    mean = m.bernoulli.estimator("mean(x)")
    slides.subsection("A proportion has all these virtues").add(m.bernoulli).prose(
        r"""
        For $W = \bar X$:

        - {bias}, so it is unbiased.
        - It is {sufficient}, by the factorisation theorem of lecture 5.
        - {mse}, so it is consistent in mean square.
        - The limit of $\sqrt n\,(W - p)$ has variance {limit}, and {information}, so it is best asymptotically normal.
        """,
        bias=mean.bias(),
        sufficient="sufficient" if m.bernoulli.is_sufficient("mean(x)") else "not sufficient",
        mse=mean.mse(),
        limit=mean.asymptotic_variance().value,
        information=m.bernoulli.fisher(),
    )
    slides.subsection("The best linear unbiased estimator of a mean").add(m.law.blue())


def regression(slides: ss.Document, m: Models) -> None:
    slides.section("Lecture 2: Regression").subsection("A straight line").prose(r"""
        *Regression* describes the mean of a response $Y$ at each value of a covariate $x$. In the simplest model,
        $\operatorname{E}[Y \mid x]$ is linear in $x$.
    """)
    slides.add(m.line.statement())
    slides.subsection("The normal equations").add(m.line.normal_equations())
    slides.subsection("The least-squares line").add(m.line.estimates(), brief=True)
    plants = m.plants()
    on_water, on_both = ss.ols("growth ~ water", plants), ss.ols("growth ~ water + light", plants)
    slides.subsection("A fitted line").figure(
        on_water.plot(kind="fit"),
        "The simulated growth of {n} plants. The line has intercept {b0} and slope {b1}. "
        "The band holds a 95% confidence interval for the mean at each point.",
        name="line",
        n=on_water.n,
        b0=round(on_water.coef["Intercept"], 2),
        b1=round(on_water.coef["water"], 2),
    )
    two = ss.LinearModel("y ~ x1 + x2")
    slides.subsection("Several covariates").add(two.statement())
    slides.subsection("The plants, with both covariates").add(on_both)
    slides.subsection("A binary covariate").add(ss.LinearModel("y ~ x + sex", levels={"sex": ["f", "m"]}).statement())
    regions = {"region": ["east", "north", "south"]}
    slides.subsection("A categorical covariate").add(ss.LinearModel("y ~ region", levels=regions).statement())
    slides.subsection("What the tests rest on").prose(r"""
        Lectures 4 and 7 derive these. With $p$ coefficients, and a prime for the transpose, least squares gives
    """)
    slides.result(m.general.estimates()).prose(r"The *residuals* $e = y - X\hat\beta$ estimate the error variance:")
    slides.result(m.general.residual_variance()).prose(r"""
        A question about the coefficients is a question about some $c'\beta$. For $\beta_1 - \beta_2$, take
        $c' = (0, 1, -1)$. It is *estimable* if some linear function of $y$ is unbiased for it, and at full rank every
        $c'\beta$ is.
    """)
    slides.subsection("Are two slopes equal?").add(two.t_test("x1 = x2"), brief=True)
    difference = on_both.contrast("water - light")
    slides.prose(
        "For the plants the slopes differ by {estimate}, with standard error {se}, and the p-value is {p}.",
        estimate=round(difference.estimate, 3),
        se=round(difference.se, 3),
        p=round(difference.p, 2),
    )
    slides.subsection("The F test").add(m.line.test())
    slope = on_water.contrast("water")
    slides.prose(
        r"For the plants on water alone, $t = {t}$, so $F = {f}$ and the p-value is {p}.",
        t=round(slope.estimate / slope.se, 2),
        f=round((slope.estimate / slope.se) ** 2, 1),
        p=float(f"{slope.p:.2g}"),
    )
    slides.prose("With $q$ equations and $p$ coefficients the law is $F_{q,\\,n-p}$, for the ratio")
    slides.result(m.general.test())
    slides.subsection("Prediction").prose("We predict a new response at $x = x_0$.").add(m.line.prediction_interval())
    low, high = np.ravel(on_both.predict({"water": [5], "light": [5]}).prediction)
    slides.prose(
        "With both covariates at $5$, a new plant's 95% interval runs from {low} to {high}.",
        low=round(low, 1),
        high=round(high, 1),
    )
    slides.subsection("Residual plots").figure(
        on_both.plot(kind="residuals"),
        "Look for a curve (a wrong mean), a funnel (unequal variances) or a bent Q–Q plot.",
        name="residuals",
    )
    logistic = ss.load("logistic-regression")
    slides.subsection("A binary response").prose(r"""
        The mean of a 0–1 response is a probability, which a line would carry outside $[0, 1]$.
        *Logistic regression* makes the log-odds linear instead.
    """)
    slides.add(logistic).prose("The chance of a success is").result(logistic.mean()).subsection(
        "Fitting a logistic regression"
    ).add(logistic.mle())


def several_variables(slides: ss.Document, m: Models) -> None:
    pair = ss.Model("8 x y", ["0 < x < 1", "0 < y < x"], variables=["x", "y"], sample_size=1)
    slides.section("Lecture 3: Several variables").subsection("A joint density").add(pair, pair.independent())
    slides.subsection("The mean vector").add(pair.mean())
    slides.subsection("Variances, covariance and correlation").add(pair.covariance(), brief=True)
    slides.prose("The correlation matrix $R$ is free of the units.").add(pair.correlation(), brief=True)
    a = ss.Matrix([[5, 2], [2, 2]])
    slides.subsection("Transpose, trace and determinant").prose("We collect the facts we need, on a covariance matrix.")
    slides.add(a.transpose(), a.trace(), a.determinant())
    slides.subsection("Eigenvalues and orthogonal matrices").add(a.eigenvalues())
    slides.prose("A matrix $P$ is *orthogonal* if $P'P = I$, so that it keeps lengths.").add(a.diagonalize())
    slides.subsection("Quadratic forms and definiteness").prose(r"""
        If $A$ is the covariance matrix of $Z$, then $x'Ax = \operatorname{Var}(x'Z)$, which cannot be negative.
    """)
    slides.add(a.quadratic_form(), a.definiteness())
    slides.add(a.cholesky())
    slides.subsection("Symmetry is not enough").prose("$A = TT'$ needs $A$ to be positive semi-definite.")
    slides.add(ss.Matrix([[1, 2], [2, 1]]).cholesky())
    slides.subsection("The inverse").add(ss.Matrix([["a", "b"], ["c", "d"]]).inverse())
    slides.prose("For our covariance matrix,").result(a.inverse())
    slides.subsection("Rank").prose("""
        The *rank* is the number of linearly independent columns. A covariance matrix lacks full rank when some
        combination of the variables is constant: say, when the second variable is twice the first.
    """)
    slides.add(ss.Matrix([[1, 2], [2, 4]]).rank())


def least_squares(slides: ss.Document, m: Models) -> None:
    slides.section("Lecture 4: Least squares").subsection("Minimising the sum of squares").add(m.general.statement())
    slides.add(m.general.normal_equations())
    slides.subsection("The least-squares estimator").add(m.general.estimates())
    slides.subsection("Worked data: three people")
    slides.prose("We explain weight by the other three, with an intercept. Gender is coded as $0$ or $1$.")
    slides.table(zip(*PEOPLE.values(), strict=True), list(PEOPLE)).add(m.people.statement())
    slides.subsection("Their normal equations").add(m.people.normal_equations(), brief=True)
    slides.subsection("Three rows cannot fix four coefficients").add(m.people.rank())
    slides.add(m.people.estimable_functions())
    slides.subsection("All the solutions").add(m.people.estimates())


def sufficiency(slides: ss.Document, m: Models) -> None:
    slides.section("Lecture 5: Sufficiency").subsection("The factorisation theorem").prose(r"""
        $T$ is sufficient just when the joint density, the *likelihood* $L(\theta)$, is
        $g(T; \theta)\,h(x_1, \dots, x_n)$.
        It is *minimal* if it is a function of every other sufficient statistic. Take Bernoulli trials.
    """)
    slides.add(m.bernoulli.sufficient())
    slides.subsection("Joint sufficiency: the normal model").add(m.normal.sufficient())
    slides.subsection("One-to-one functions").prose("""
        If a sufficient statistic can be recovered from another statistic, that one is sufficient too. So any one-to-one
        function of a sufficient statistic is sufficient. Take the normal model's sample mean and variance.
    """)
    slides.add(m.normal.is_sufficient("mean(x), sum((x - mean(x))^2)/(n - 1)"))
    slides.subsection("Completeness").prose(r"""
        $T$ is *complete* if $\operatorname{E}[u(T)] = 0$ for every $\theta$ forces $u(T) = 0$. Then at most one
        function of $T$ is unbiased for a given target. Take Bernoulli trials again.
    """)
    slides.add(m.bernoulli.complete()).prose(r"""
        Here it can be seen directly. Divided by $(1 - p)^n$, $\operatorname{E}[u(T)]$ is a polynomial in the odds, and
        its coefficients are positive multiples of $u(0), \dots, u(n)$. A polynomial that vanishes on an interval has
        every coefficient zero.
    """)
    slides.subsection("The Lehmann–Scheffé theorem").prose("""
        An unbiased function of a complete sufficient statistic has the least variance of all unbiased estimators,
        at every value of the parameter: it is the *UMVUE*. For the Bernoulli probability:
    """)
    slides.add(m.bernoulli.umvue("p"), recalling=[m.bernoulli.complete()])


def likelihood(slides: ss.Document, m: Models) -> None:
    slides.section("Lecture 6: Likelihood").subsection("The normal model").add(m.normal, m.normal.mle())
    slides.subsection("The MLE of the variance is biased").add(m.normal.estimator(m.normal.mle(), "sigma^2").bias())
    slides.subsection("The uniform model").add(m.uniform).prose("Write $x_{(n)}$ for the greatest observation.")
    slides.add(m.uniform.mle())
    jump = likelihood_with_a_jump(m.uniform, m.uniform.sample(6, seed=4, theta=1), r"$\theta$")
    slides.subsection("A maximum with no root").figure(jump, "Six observations, and their likelihood.", name="jump")
    slides.subsection("The maximum falls short").add(m.uniform.estimator(m.uniform.mle()).bias())
    slides.subsection("Correcting it").prose("Scaling it up removes the bias, and gives the UMVUE:")
    slides.result(m.uniform.umvue("theta"))
    rivals = {r"$2\bar X$": "2 mean(x)", "$X_{(n)}$": "max(x)", "$(n+1)X_{(n)}/n$": "(n + 1)/n * max(x)"}
    slides.figure(risks(m.uniform, rivals, theta=1), name="risks")
    odds = m.bernoulli.mle("p/(1 - p)")
    slides.subsection("Invariance").prose("In Bernoulli trials {mle}. Take the odds.", mle=m.bernoulli.mle())
    slides.add(odds, recalling=[m.bernoulli.mle()])
    slides.prose("In the same way, the normal model's standard deviation has the MLE").result(
        m.normal.mle("sqrt(sigma^2)")
    )
    slides.prose("Unbiasedness is not invariant: $S^2$ is unbiased, but its root $S$ is too small on average.")
    slides.subsection("An MLE need not be consistent in mean square").prose("Return to the Bernoulli odds.")
    slides.add(m.bernoulli.estimator(odds, "p/(1 - p)").expectation())
    slides.prose("The MLE of the odds is consistent, yet has no finite mean squared error at any $n$.")
    slides.subsection("The MLE and sufficiency").prose(r"""
        The likelihood is $g(T; \theta)\,h(x_1, \dots, x_n)$, and $h$ does not move its peak. So an MLE that is
        *unique* depends on the data only through the sufficient statistic $T$.
    """)
    models = {"Bernoulli": m.bernoulli, "Uniform": m.uniform, "Normal": m.normal}
    slides.table([[name, model.sufficient(), model.mle()] for name, model in models.items()], ["Model", "T", "MLE"])
    slides.subsection("Information in the normal model").add(m.normal.fisher())
    slides.subsection("Joint asymptotic normality").add(m.normal.asymptotic_law())


def estimability(slides: ss.Document, m: Models) -> None:
    slides.section("Lecture 7: Estimability").subsection("Least squares is maximum likelihood").add(m.general.mle())
    slides.subsection("The mean and covariance of the estimates").add(m.general.unbiased(), m.general.covariance())
    slides.subsection("Estimating the error variance").add(m.general.residual_variance())
    slides.subsection("The law of the estimates").add(m.general.distribution())
    groups = ss.LinearModel([[1, 1, 0], [1, 1, 0], [1, 0, 1], [1, 0, 1]], names=["mu", "alpha_1", "alpha_2"])
    slides.subsection("A model that is not identifiable").prose(r"""
        A model is *identifiable* if different coefficients give different laws. Not every linear model is.
        Take two groups of two, with a common mean and an effect for each group.
    """)
    slides.add(groups.statement()).subsection("Its rank, and what cannot be identified").add(groups.identifiable())
    basis = groups.estimable_functions()
    slides.subsection("Estimable functions").add(basis)
    slides.prose(r"One effect alone is not among them. Suppose that $a'X = c'$ for some $a$.")
    slides.add(groups.estimable([0, 1, 0]), recalling=[basis])
    slides.subsection("A contrast and its law").prose("A *contrast* combines effects with weights that add to zero.")
    estimable = groups.estimable([0, 1, -1])
    slides.add(estimable, recalling=[basis])
    slides.add(groups.contrast([0, 1, -1]), recalling=[estimable])


def spaces(slides: ss.Document, m: Models) -> None:
    slides.section("Lecture 8: Estimation and error spaces").subsection("Two projections").add(m.general.projections())
    slides.subsection("The analysis of variance").add(m.line.anova())
    slides.subsection("The Gauss–Markov theorem").add(m.general.gauss_markov())
    slides.subsection("What we have assumed").prose(r"""
        - **The mean is** $X\beta$. Unbiasedness needs no more.
        - **The errors have equal variances and are uncorrelated.** The standard errors and the Gauss–Markov theorem
          rest on this.
        - **The errors are normal.** The exact $t$ and $F$ laws, prediction intervals and the likelihood need it.
        - **The coefficients are fixed constants.**

        The rest of this lecture relaxes the second assumption, and then the last.
    """)
    slides.subsection("Unequal variances: weighted least squares").add(m.general.wls())
    slides.subsection("Correlated errors: generalised least squares").add(m.general.gls())
    effects = ss.LinearModel("y ~ (1 | group)")
    slides.subsection("Random effects and variance components").add(effects.expected_mean_squares())
    slides.add(effects.variance_components())
    slides.subsection("A Bayesian linear model").add(m.general.posterior())


def course() -> ss.Document:
    slides, models = ss.Document("Statistical inference and linear models"), Models()
    for lecture in (
        inference,
        regression,
        several_variables,
        least_squares,
        sufficiency,
        likelihood,
        estimability,
        spaces,
    ):
        lecture(slides, models)
    return slides
