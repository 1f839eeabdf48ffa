"""The frame of a lecture page: the answer, then charts beside their controls, then the reading.

    with lesson("conjugate_priors") as page:
        part = page.part(["Updating", "Sufficiency"])
        page.idea("A few sentences.", r"\\pi(\\theta \\mid x) \\propto p(x \\mid \\theta)\\,\\pi(\\theta)")
        page.try_this({"A question?": "Its answer."})
        n = page.controls.slider("Tosses", 1, 100, 10, key="n")
        page.controls.examples({"Ten tosses": {"n": 10}})
        page.takeaway(f"...")
        show(chart)
        with page.details:  # under the controls, which on a phone should follow the chart
            summary_panel(...)

Each piece goes to its own place, whatever the order of the calls, and anything else goes beside the
controls. Draw the controls before computing: a ValueError ends the block and becomes the page's answer.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

import streamlit as st

from monitoring.ui.controls import Controls
from monitoring.ui.navigation import LECTURE_PAGES
from monitoring.ui.parts import chosen_part
from monitoring.ui.text import refusals

CREDIT = (
    "The topics and examples follow Set 5, “Bayesian statistics”, of Andrew J. Spieker's BIOS 6342 "
    "at Vanderbilt University."
)
# Streamlit's own margins would push the chart off a 720-pixel projector. It also readies every element
# to fade as a run starts, at a tenth of a repaint's cost, so that waits until the run shows its status.
# Gaps and CSV buttons are set by style, as a container for each would be drawn anew several times a run.
PAGE_STYLE = """<style>
[data-testid="stMainBlockContainer"] {padding: 2.75rem clamp(1rem, 3vw, 3rem) 3rem; max-width: 90rem}
[data-testid="stMainBlockContainer"] h1 {font-size: clamp(1.5rem, 3vw, 2rem); padding: 0.25rem 0 0.75rem}
[data-testid="stMainBlockContainer"] h3 {font-size: 1.35rem}
[data-testid="stHeader"] {height: 2.75rem; min-height: 0}
.st-key-takeaway p {font-size: clamp(1rem, 1.6vw, 1.2rem); line-height: 1.45}
.stColumn > .stVerticalBlock {gap: 0.5rem}
[class*="st-key-numbers-"], [class*="st-key-table-"] {margin-top: -0.5rem}
[class*="st-key-numbers-"] {align-self: flex-end}
[class*="st-key-numbers-"] button {min-height: 0}
.stExpander details {border-color: color-mix(in srgb, currentColor 20%, transparent); transition: none}
.stExpander summary {opacity: 1}
.stApp:not(:has([data-testid="stStatusWidget"])) [data-stale="true"] {opacity: 1; transition: none}
[data-stale="true"] {transition-delay: 0s !important}
#vg-tooltip-element {white-space: pre-line}
.stTextInput input {word-spacing: 0.3em}
.katex-display {overflow: auto hidden; padding: 0.25rem 0; margin: 0; font-size: min(1rem, 3.5vw)}
@media (max-width: 640px) {
  .stMarkdown table {font-size: 0.85rem}
  .st-key-view button {padding-inline: 0.3rem}
}
</style>"""


class Lesson:
    def __init__(self, name: str) -> None:
        self._prefix = f"t{list(LECTURE_PAGES).index(name) + 1}_"
        st.html(PAGE_STYLE)
        st.title(LECTURE_PAGES[name], anchor=False)
        self._parts = st.empty()
        self.answer = st.container(key="takeaway")
        self.results, panel = st.columns([5, 2], gap="medium")
        self.controls = Controls(self._prefix, panel, self.answer, panel.empty(), lasting=True)
        self.details = st.container()
        self._idea, self._exercises = st.columns(2, gap="medium")
        self._errata = st.container()
        st.caption(CREDIT)

    def part(self, names: Iterable[str]) -> str:
        """The part on view. Only that part should be computed."""
        with self._parts:
            return chosen_part("Part", names, key=f"{self._prefix}part")

    def takeaway(self, markdown: str) -> None:
        """The answer in a sentence or two, with the numbers on screen."""
        self.answer.markdown(markdown)

    def idea(self, markdown: str, *formulas: str) -> None:
        self._idea.subheader("The idea", anchor=False)
        self._idea.markdown(markdown)
        for formula in formulas:
            self._idea.latex(formula)

    def try_this(self, answers: Mapping[str, str]) -> None:
        """Things to try, each with its answer folded away."""
        self._exercises.subheader("Try this", anchor=False)
        for question, answer in answers.items():
            self._exercises.expander(question).markdown(answer)

    def erratum(self, markdown: str) -> None:
        """Why a number or a statement here differs from the lecture's."""
        self._errata.info(f"**Unlike the lecture.** {markdown}", icon=":material/edit_note:")


@contextmanager
def lesson(name: str) -> Iterator[Lesson]:
    """The page with this name in the navigation."""
    page = Lesson(name)
    with page.results, refusals(page.answer):
        yield page
