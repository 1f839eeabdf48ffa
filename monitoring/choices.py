"""The error that asks the user to choose, where a design or its data have more than one reading."""

from typing import Any


class ChoiceNeededError(ValueError):
    """Two readings of the input would give different results, so none is given until the user chooses.

    Attributes:
        question: What is in doubt and what the choices are, in words that suit every interface.
        answers: The keyword arguments that can settle it, each with an example of its value. It is empty
            where the answer belongs in the design, and `question` then says where.
    """

    def __init__(self, question: str, **answers: Any) -> None:
        super().__init__(question)
        self.question, self.answers = question, answers

    def __str__(self) -> str:
        return self.worded([f"{option}={value!r}" for option, value in self.answers.items()])

    def worded(self, examples: list[str]) -> str:
        """Return the question, followed by these ways of answering it."""
        return (
            f"{self.question} Answer with, for example, {' or '.join(examples)}."
            if examples
            else self.question
        )
