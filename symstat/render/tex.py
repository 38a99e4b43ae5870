"""A document as a LaTeX article, as Beamer slides, or as a fragment for the user's own notes."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from symstat.core.printing import escape
from symstat.core.printing.steps import ANY_PAGE, Page, steps_latex
from symstat.core.printing.tables import inline_latex
from symstat.render.blocks import Block, Contents, Figure, Heading, Prose, Span, Worked

ARTICLE = Page(45, 40, shrinks=True)
SLIDE = Page(39, 11, shrinks=True, airy=True)
FRAGMENT = Page(ANY_PAGE.width, ANY_PAGE.rows, shrinks=True)
_OWN_PAGE = 20  # with more headings than this, the contents get a page, and their numbers settle in two runs

# The last resort for a table or formula that cannot be broken.
FITLINE = r"\providecommand{\fitline}[1]{\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{#1}}"
_ARTICLE_PREAMBLE = r"""\documentclass[a4paper]{article}
\usepackage{amsmath,amssymb,graphicx}
\usepackage[margin=2.5cm]{geometry}
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.5\baselineskip}
\renewcommand{\arraystretch}{1.15}
\AtBeginDocument{\setlength{\abovedisplayshortskip}{5pt plus 2pt}}
\sloppy"""
_BEAMER_PREAMBLE = r"""\documentclass[10pt,aspectratio=169,t]{beamer}
\usefonttheme[onlymath]{serif}
\setbeamertemplate{navigation symbols}{}
\setbeamertemplate{footline}[frame number]
\setbeamertemplate{frametitle continuation}[from second][(continued)]
\setlength{\parskip}{0.4\baselineskip}
\renewcommand{\arraystretch}{1.1}
\AtBeginDocument{\abovedisplayskip=6pt minus 3pt \belowdisplayskip=6pt minus 3pt
  \abovedisplayshortskip=4pt minus 3pt \belowdisplayshortskip=6pt minus 3pt}
\addtobeamertemplate{frametitle}{}{\vskip2pt}
\setlength{\splitmaxdepth}{0pt}
\sloppy"""
_SECTION_PAGE = r"\begin{frame}[c]\centering\Large\usebeamercolor[fg]{title}\insertsection\par\end{frame}"
_MARKUP = {"emphasis": r"\emph{%s}", "strong": r"\textbf{%s}", "tex": "$%s$", "display": "\n\\[ %s \\]\n"}


def _words(spans: Sequence[Span]) -> str:
    strings = []
    for span in spans:
        own_tex = span.kind in ("tex", "display")
        string = span.content if own_tex else inline_latex(span.content, span.board, span.random)
        strings.append(_MARKUP.get(span.kind, "%s") % string)
    return "".join(strings).strip()


def _block(block: Block, contents: Contents, page: Page) -> str:
    match block:
        case Prose(((Span("strong" | "emphasis"),) as lead_in,), "paragraph"):
            return _words(lead_in) + r"\nopagebreak"
        case Prose(items, "paragraph"):
            return _words(items[0])
        case Prose(items, kind):
            return "\n".join([rf"\begin{{{kind}}}", *(rf"\item {_words(item)}" for item in items), rf"\end{{{kind}}}"])
        case Worked(steps, board):
            return steps_latex(steps, board, page)
        case Figure(figure, caption):
            # Never enlarged, so that its lettering is no larger than the text's.
            share = min(0.95, 6 * figure.get_figwidth() / page.width)
            size = rf"width={share:.2f}\linewidth,height=0.62\textheight,keepaspectratio"
            picture = rf"\includegraphics[{size}]{{{contents.locate(block)}}}"
            parts = r"\begin{center}\begin{minipage}{0.95\linewidth}\centering", picture + r"\par"
            return "\n".join([*parts, rf"\small {_words(caption)}", r"\end{minipage}\end{center}"])
    command = "section" if block.level == 1 else "subsection"
    return rf"\{command}{'' if _is_long(contents) else '*'}{{{escape(block.title)}}}"


def _is_long(contents: Contents) -> bool:
    """Whether it has sections, which are then numbered and listed under the title."""
    return sum(isinstance(block, Heading) and block.level == 1 for block in contents.blocks) > 2


def _joined(paragraphs: Iterable[str]) -> str:
    """A paragraph break beside a display would leave an empty line on the page."""
    return "\n\n".join(filter(None, paragraphs)).replace("\\]\n\n", "\\]\n").replace("\n\n\\[", "\n\\[")


def article_body(contents: Contents, page: Page = ARTICLE) -> str:
    return _joined(_block(block, contents, page) for block in contents.blocks)


def slides_body(contents: Contents) -> str:
    """A frame for each heading, which Beamer continues on further slides when it is full."""
    parts, title = [], contents.title
    for is_heading, blocks in groupby(contents.blocks, lambda block: isinstance(block, Heading)):
        if not is_heading:
            body = _joined(_block(block, contents, SLIDE) for block in blocks)
            parts.append(f"\\begin{{frame}}[allowframebreaks=1]\\frametitle{{{escape(title)}}}\n{body}\n\\end{{frame}}")
        for heading in (block for block in blocks if isinstance(block, Heading)):
            title = heading.title
            if heading.level == 1 and _is_long(contents):
                parts.append(rf"\section{{{escape(title)}}}" + _SECTION_PAGE)
    return "\n\n".join(parts)


def _whole(preamble: str, contents: Contents, author: str, opening: str, body: str) -> str:
    titles = rf"\title{{{escape(contents.title)}}}\author{{{author}}}\date{{}}"
    parts = preamble, FITLINE, titles, contents.preamble.strip(), r"\begin{document}", opening, body, r"\end{document}"
    return "\n".join(filter(None, parts)) + "\n"


def article(contents: Contents) -> str:
    opening = rf"\section*{{{escape(contents.title)}}}" if contents.title else ""
    if contents.author or _is_long(contents):
        opening = r"\maketitle" + "\n{\\setlength{\\parskip}{0pt}\\tableofcontents}" * _is_long(contents)
    if _is_long(contents) and sum(isinstance(block, Heading) for block in contents.blocks) > _OWN_PAGE:
        opening += "\n\\clearpage"
    author = contents.author and rf"\parbox{{0.9\textwidth}}{{\centering {escape(contents.author)}}}"
    return _whole(_ARTICLE_PREAMBLE, contents, author, opening, article_body(contents))


def beamer(contents: Contents) -> str:
    opening = r"\begin{frame}[c]\titlepage\end{frame}" if contents.author or _is_long(contents) else ""
    if _is_long(contents):
        opening += "\n" + r"\begin{frame}[allowframebreaks]\frametitle{Contents}\tableofcontents\end{frame}"
    return _whole(_BEAMER_PREAMBLE, contents, escape(contents.author), opening, slides_body(contents))


def fragment(contents: Contents) -> str:
    body = article_body(contents, FRAGMENT)
    needs = "% Needs the packages amsmath, amssymb and graphicx."
    return "\n".join([needs, *[FITLINE] * (r"\fitline" in body), body]) + "\n"
