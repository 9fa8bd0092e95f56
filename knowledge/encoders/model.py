"""A tokenizer and an ONNX session that belong together."""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from knowledge.encoders.conversion import converted
from knowledge.encoders.files import SAFETENSORS, ModelUnavailable, read_config, weights_file

# A text, or a pair such as a question and a passage.
ModelInput = str | tuple[str, str]
MAX_TOKENS = 512
SPAN_OUTPUTS = ["start_logits", "end_logits"]

# Shared, so that all models together use each core once.
_pool = ThreadPoolExecutor(os.cpu_count(), "inference")
QUEUED_AT_ONCE = 4 * (os.cpu_count() or 1)


class LocalModel:
    """A model that threads may share. Raises ModelUnavailable."""

    def __init__(self, folder: Path, max_tokens: int = MAX_TOKENS) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        weights = weights_file(folder)
        graph = converted(weights) if weights.name == SAFETENSORS else weights
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        try:
            self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
            tokenizer = Tokenizer.from_file(folder / "tokenizer.json")
        except Exception as error:
            raise ModelUnavailable(f"The model in {folder} does not load: {error}") from error
        positions = read_config(folder / "config.json").get("max_position_embeddings", max_tokens)
        tokenizer.padding = None
        tokenizer.truncation = Truncation(max_length=min(max_tokens, positions))
        self._tokenizer = tokenizer.compile()
        self._inputs = [given.name for given in self._session.get_inputs()]
        self.finds_spans = [each.name for each in self._session.get_outputs()] == SPAN_OUTPUTS

    def run(self, inputs: Sequence[ModelInput]) -> list[NDArray[np.float32]]:
        """Returns for each input a cross-encoder's logits, or a vector per token.

        For a model that finds spans, that vector holds the logits of starting and of ending there.
        """
        return list(self.stream(inputs))

    def stream(self, inputs: Sequence[ModelInput]) -> Iterator[NDArray[np.float32]]:
        """Yields what `run` returns, so that large outputs need not all be held at once."""
        # One input per run: batches are no faster, and make 8-bit results depend on their batch.
        return self._in_pool(inputs) if len(inputs) > 2 else map(self._run_one, inputs)

    def count_tokens(self, text: str) -> int:
        """Returns how many tokens the text has, without the model's special ones."""
        return len(self._tokenizer.encode(text, add_special_tokens=False, truncation=None))

    def start_of_second(self, first: str) -> int:
        """Returns at which token the second text starts, in a pair that has this first one."""
        # The pair ends in that text's one token, and a special one.
        return len(self._tokenizer.encode((first, "a"))) - 2

    def _in_pool(self, inputs: Sequence[ModelInput]) -> Iterator[NDArray[np.float32]]:
        """Queues a few at a time, so that nobody waits for the whole of another's long file."""
        queued: deque[Future[NDArray[np.float32]]] = deque()
        for given in inputs:
            queued.append(_pool.submit(self._run_one, given))
            if len(queued) > QUEUED_AT_ONCE:
                yield queued.popleft().result()
        yield from (each.result() for each in queued)

    def _run_one(self, given: ModelInput) -> NDArray[np.float32]:
        encoding = self._tokenizer.encode(given)
        values = {
            "input_ids": encoding.ids,
            "attention_mask": encoding.attention_mask,
            "token_type_ids": encoding.type_ids,
        }
        feed = {name: np.array([values[name]], dtype=np.int64) for name in self._inputs}
        outputs = [batch[0] for batch in self._session.run(None, feed)]
        output: NDArray[np.float32] = np.stack(outputs, 1) if self.finds_spans else outputs[0]
        return output
