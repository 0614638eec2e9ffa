"""A model that is asked only while its user still wants the work and, if they did not ask, can pay for it."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import wait
from typing import TypeVar

from tenants.clients.errors import ServiceError
from tenants.clients.llm.model import Attachment, Model, Task
from tenants.clients.web.http import request_threads, waiting

T = TypeVar("T")


class SupervisedModel:
    """`permit` runs before each paid call and raises to stop it. It is given the seconds that the last one took."""

    def __init__(self, model: Model, *, permit: Callable[[float], None]) -> None:
        self.name = model.name
        self.advice = model.advice
        self.takes_attachments = model.takes_attachments
        self._model = model
        self._permit = permit
        self._seconds: dict[Task, float] = {}

    def room(self, instruction: str) -> int:
        return self._model.room(instruction)

    def batch_size(self, most: int) -> int:
        return self._model.batch_size(most)

    def ask(
        self, task: Task, instruction: str, *data: object, answer: type[T], attachments: Sequence[Attachment] = ()
    ) -> T:
        self._permit(self._seconds.get(task, 0))
        started = time.monotonic()
        answered = self._model.ask(task, instruction, *data, answer=answer, attachments=attachments)
        self._seconds[task] = time.monotonic() - started
        return answered

    def ask_together(
        self, task: Task, instruction: str, requests: Sequence[Sequence[object]], *, answer: type[T]
    ) -> list[T | ServiceError]:
        """Send each request's data side by side, under one permit. Each fails alone."""

        def ask(data: Sequence[object]) -> T | ServiceError:
            try:
                return self._model.ask(task, instruction, *data, answer=answer)
            except ServiceError as error:
                return error

        self._permit(self._seconds.get(task, 0))
        started = time.monotonic()
        others = [request_threads().submit(ask, data) for data in requests[1:]]
        try:
            first = ask(requests[0])
        finally:
            # Whatever became of the first, these are billed, so the meter has to see them.
            if others:
                with waiting():
                    wait(others)
        answers = [first, *(other.result() for other in others)]
        if not any(isinstance(each, ServiceError) for each in answers):
            self._seconds[task] = time.monotonic() - started
        return answers

    def draw(self, description: str) -> Attachment:
        self._permit(0)
        return self._model.draw(description)
