"""Loads a model that answers can do without: once, and with one warning if it cannot be had."""

import logging
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Generic, TypeVar

from knowledge.encoders.files import ModelUnavailable, has_english_vocabulary, model_folder
from knowledge.text.language import current_language, is_english

T = TypeVar("T")

OFF = "off"

logger = logging.getLogger(__name__)


class OptionalModel(Generic[T]):
    """`defaults` are for English and for other languages. `role` and `variable` name the model."""

    def __init__(
        self, load: Callable[[Path], T], defaults: tuple[str, str], role: str, variable: str
    ) -> None:
        self._load, self._defaults = load, defaults
        self._role, self._variable = role, variable
        self._load_once = cache(self._load_or_warn)
        self._loading = threading.Lock()

    def get(self, name: str, question: str) -> T | None:
        """Returns the model, or None if it is off, cannot be had or cannot read this question."""
        english, other = self._defaults
        name = name or (english if current_language().code == "en" else other)
        if name.lower() == OFF:
            return None
        with self._loading:
            model, only_english = self._load_once(name)
        return None if only_english and not is_english(question) else model

    def _load_or_warn(self, name: str) -> tuple[T | None, bool]:
        try:
            folder = model_folder(name)
            return self._load(folder), has_english_vocabulary(folder)
        except ModelUnavailable as error:
            logger.warning(
                "Quoted answers go without %s until the next start, and are less exact. %s "
                "Set %s to another name, a folder or `off`.",
                self._role,
                error,
                self._variable,
            )
            return None, False
