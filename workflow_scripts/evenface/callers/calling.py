"""Make the calls that have no stored answer, side by side, and store each answer as it arrives."""

import logging
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from typing import Any

from tenacity import RetryCallState, Retrying, retry_if_result, wait_exponential, wait_random
from tqdm import tqdm

from evenface.callers.answers import Answers, PhotoFile, key_of
from evenface.callers.settings import CalledModel
from evenface.callers.worker import EMBED
from evenface.callers.workers import ProcessWorker, Reply, ThreadWorker
from evenface.errors import InputError
from evenface.util.files import changed_meanwhile, stamp
from evenface.util.progress import progress

log = logging.getLogger(__name__)

FIRST_WAIT, LONGEST_WAIT = 0.25, 60
"""Seconds. The wait doubles, so the default of 8 `retries` outlasts a limit on calls a minute."""
PATIENCE = 4
"""While other calls succeed, as under a rate limit, a call gets so many times its `retries`."""

Call = Sequence[PhotoFile]
"""The photos of one call."""


class OutageError(InputError):
    """A call failed every time that it was tried."""


def answers_to(
    calls: Sequence[Call],
    model: CalledModel,
    answers: Answers,
    function: Callable[..., Any] | None = None,
) -> list[Any]:
    """Return each call's answer. `function` is one of this process, in place of the model's."""
    keys = [*map(key_of, calls)]
    new = {key: call for key, call in zip(keys, calls, strict=True) if key not in answers}
    known = len({*keys}) - len(new)
    log.info("%s: %d calls to make; %d answers are stored.", model.name, len(new), known)
    if new:
        with answers.adding():
            _Calling(new, model, answers, function).run()
    answers.note_complete(keys)
    return [answers[key] for key in keys]


class _Calling:
    """A thread for each worker takes the next call. After a failure, those in flight are kept."""

    def __init__(
        self,
        calls: Mapping[str, Call],
        model: CalledModel,
        answers: Answers,
        function: Callable[..., Any] | None,
    ) -> None:
        self._model, self._answers, self._function = model, answers, function
        self._waiting, self._total, self._answered = iter(calls.items()), len(calls), 0
        self._lock, self._ending = threading.Lock(), threading.Event()
        self._failures: list[BaseException] = []

    def run(self) -> None:
        interval = 0.2 if sys.stderr.isatty() else 15
        timing = {"mininterval": interval, "delay": 1}
        bar = tqdm(total=self._total, desc=self._model.name, unit=" calls", position=0, **timing)
        with progress(""), bar:
            threads = [
                threading.Thread(target=self._work, args=[bar], daemon=True)
                for _ in range(min(self._model.workers, self._total))
            ]
            try:
                for thread in threads:
                    thread.start()
                for thread in threads:
                    thread.join()
            finally:
                self._ending.set()
        if not self._failures:
            return
        if isinstance(failure := self._failures[0], OutageError):
            kept = "stored, and the same command carries on"
            if not self._answers.folder:
                kept = "lost: to keep them, give `store` a folder"
            raise OutageError(
                f"{failure} An outage counts against no group, so the run ends here. Of "
                f"{self._total:,} answers, the {self._answered:,} that came are {kept}."
            )
        raise failure

    def _work(self, bar: tqdm) -> None:
        model, function = self._model, self._function
        try:
            with closing(
                ThreadWorker(model, function) if function else ProcessWorker(model)
            ) as own:
                while not self._ending.is_set():
                    with self._lock:
                        key, call = next(self._waiting, ("", ()))
                    if not call:
                        return
                    reply = self._with_retries(own.call, [photo.file for photo in call])
                    with self._lock:
                        self._keep(key, call, reply)
                        bar.update()
        except BaseException as failure:
            self._failures.append(failure)
            self._ending.set()

    def _with_retries(self, call: Callable[[list[str]], Reply], files: list[str]) -> Reply:
        answered_before = self._answered

        def give_up(state: RetryCallState) -> bool:
            nonlocal answered_before
            others_succeed, answered_before = self._answered > answered_before, self._answered
            retries = self._model.retries * (PATIENCE if others_succeed else 1)
            return state.attempt_number > retries

        def pause(seconds: float) -> None:
            if self._ending.wait(seconds):
                raise InterruptedError

        def last_reply(state: RetryCallState) -> Reply:
            assert state.outcome is not None
            return {**state.outcome.result(), "tries": state.attempt_number}

        retrying = Retrying(
            retry=retry_if_result(lambda reply: "raised" in reply),
            wait=wait_exponential(FIRST_WAIT, LONGEST_WAIT) + wait_random(0, FIRST_WAIT),
            stop=give_up,
            sleep=pause,
            retry_error_callback=last_reply,
        )
        return retrying(call, files)

    def _keep(self, key: str, call: Call, reply: Reply) -> None:
        """Store a reply's answer, or raise the error that it amounts to."""
        model = self._model
        subject = f"The `{model.kind}` of the model '{model.name}'"
        photos = " and ".join(photo.file for photo in call)
        withheld = (
            "Its messages and prints are withheld, since they may hold credentials: call it "
            "yourself to see them."
        )
        refusal = "finds no face" if model.kind == EMBED else "refuses the photos"
        if "raised" in reply:
            raise OutageError(
                f"{subject} {reply['raised']}, on try {reply['tries']} for {photos}. {withheld} "
                f"Where the system {refusal}, it must return None."
            )
        if (unfit := reply.get("unfit", "")).startswith("returned"):
            wanted = "one vector" if model.kind == EMBED else "a score"
            raise InputError(
                f"{subject} {unfit} for {photos}. It must return {wanted}, or None where the "
                f"system {refusal}."
            )
        if unfit:
            raise InputError(f"{subject} {unfit}. Check that key, and `python`. {withheld}")
        answer, length = reply["answer"], self._answers.length
        if model.kind == EMBED and answer and length and len(answer) != length:
            raise InputError(
                f"{subject} returned {len(answer):,} values for {photos}, and {length:,} for an "
                "earlier photo. All need one length. If the system has changed, change `version`."
            )
        for photo in call:
            if photo.stamp != stamp(photo.file):  # the answer may be of other content than its key
                raise changed_meanwhile(photo.file)
        self._answers[key] = answer
        self._answered += 1
