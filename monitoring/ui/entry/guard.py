"""What only the browser can do for entered data: keep what is being typed, and ask or tell before a loss."""

import json
import secrets

import streamlit as st

# A form sends nothing until it is submitted, so a box that is drawn anew takes over its forerunner's text.
# The handlers outlive a change of page. `visit` changes if the server has forgotten the visitor.
_SCRIPT = """<script>{
const [visit, held] = %s, before = window.guarded, boxes = before?.boxes ?? {};
const carryText = () => document.querySelectorAll('[class*="st-key-typed-"] input').forEach(box => {
    const key = box.closest(".stElementContainer").className.match(/st-key-\\S+/)[0], old = boxes[key] ?? box;
    boxes[key] = box;
    if (old.value === box.value) return;
    // React hears only of a value that goes past its own setter.
    Reflect.set(HTMLInputElement.prototype, "value", old.value, box);
    box.dispatchEvent(new Event("input", {bubbles: true}));
    // Until it is left, a box would not be emptied once its text is added.
    setTimeout(() => box.dispatchEvent(new Event("focusout", {bubbles: true})));
});
if (!before) new MutationObserver(carryText).observe(document.body, {childList: true, subtree: true});
carryText();
window.guarded = {visit, held, boxes};
window.onbeforeunload = event => {
    // An exposure has a value from the start, and no placeholder.
    if (held || Object.values(boxes).some(box => box.placeholder && box.value)) event.preventDefault();
};
if (before?.held && before.visit !== visit) {
    alert("The data that you entered are gone: the server restarted, or was out of reach for an hour.");
}
}</script>"""


def guard(*, held: bool) -> None:
    """`held` says whether the visitor has entered any data."""
    visit = st.session_state.setdefault("visit", secrets.token_hex(8))
    st.html(_SCRIPT % json.dumps([visit, held]), unsafe_allow_javascript=True)
