"""Generative VQA models as answerers, as in the paper: BLIP-VQA and BLIP-2.

Nothing is generated. The photo is encoded once for all its questions, and each answer is read
from the logits of the first token.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from cutline_models.messages import Query
from cutline_models.runtime.checkpoints import Checkpoint
from cutline_models.runtime.device import Device
from cutline_models.runtime.linear import Linear
from cutline_models.runtime.pretrained import load_pretrained


class VisualAnswerer(ABC):
    architecture: str

    def __init__(self, checkpoint: Checkpoint, device: Device) -> None:
        self._model, self._tokenizer = load_pretrained(self.architecture, checkpoint, device)
        self._device = device
        self._yes, self._no = self._first_tokens("yes"), self._first_tokens("no")
        processor = json.loads((checkpoint.folder / "preprocessor_config.json").read_text())
        self._normalisation = processor["image_mean"], processor["image_std"]
        self.side: int = self._model.config.vision_config.image_size

    @torch.inference_mode()
    def answer(self, queries: Sequence[Query]) -> NDArray[np.float32]:
        """The log-odds of yes against no, for each query."""
        by_photo: dict[str, list[int]] = {}
        for index, query in enumerate(queries):
            by_photo.setdefault(query.photo_key, []).append(index)
        answers = torch.empty(len(queries), device=self._device.target)
        for indices in by_photo.values():
            pixels = self._device.pixel_values([queries[indices[0]].square], *self._normalisation)
            logits = self._logits(pixels, [queries[index].question for index in indices]).float()
            answers[indices] = logits[:, self._yes].logsumexp(1) - logits[:, self._no].logsumexp(1)
        return answers.cpu().numpy()

    @abstractmethod
    def _logits(self, pixels: torch.Tensor, questions: list[str]) -> torch.Tensor:
        """Over the vocabulary, for the first token of each answer about one photo."""

    def _tokens(self, texts: list[str]) -> Any:
        tokens = self._tokenizer(
            texts, padding=True, truncation=True, max_length=64, return_tensors="pt"
        )
        return tokens.to(self._device.target)

    def _first_tokens(self, word: str) -> list[int]:
        spellings = [word, word.title(), f" {word}", f" {word.title()}"]
        encoded = self._tokenizer(spellings, add_special_tokens=False).input_ids
        return sorted({tokens[0] for tokens in encoded if len(tokens) == 1})


class Blip(VisualAnswerer):
    architecture = "BlipForQuestionAnswering"

    def __init__(self, checkpoint: Checkpoint, device: Device) -> None:
        super().__init__(checkpoint, device)
        for layer in self._model.text_decoder.bert.encoder.layer:
            layer.crossattention.self.register_forward_pre_hook(
                self._hide_padding, with_kwargs=True
            )
        for name, module in self._model.named_modules() if device.packs_weights else ():
            if isinstance(module, torch.nn.Linear):
                faster = Linear(name, module.weight.data, module.bias.data, device)
                vars(module)["forward"] = faster
                del module.weight

    def _logits(self, pixels: torch.Tensor, questions: list[str]) -> torch.Tensor:
        tokens = self._tokens(questions)
        # One photo broadcasts over all its questions, so its keys and values are computed once.
        encoded: torch.Tensor = self._model.text_encoder(
            input_ids=tokens.input_ids,
            attention_mask=tokens.attention_mask,
            encoder_hidden_states=self._model.vision_model(pixels)[0],
        )[0]
        start = torch.full_like(tokens.input_ids[:, :1], self._model.decoder_start_token_id)
        hidden = tokens.attention_mask[:, None, None] == 0
        self._padding = torch.where(hidden, -torch.inf, 0).to(encoded)
        logits: torch.Tensor = self._model.text_decoder(
            input_ids=start, encoder_hidden_states=encoded, use_cache=False
        ).logits[:, 0]
        return logits

    def _hide_padding(self, _: object, inputs: Any, options: dict[str, Any]) -> Any:
        """transformers drops the mask on its way to BLIP's cross-attention."""
        return inputs, {**options, "encoder_attention_mask": self._padding}


class Blip2(VisualAnswerer):
    architecture = "Blip2ForConditionalGeneration"

    def _logits(self, pixels: torch.Tensor, questions: list[str]) -> torch.Tensor:
        language = self._model.language_model
        tokens = self._tokens([f"Question: {question} Answer:" for question in questions])
        photo = self._model.get_image_features(pixels).pooler_output.expand(len(questions), -1, -1)
        inputs = {
            "inputs_embeds": torch.cat(
                [photo, language.get_input_embeddings()(tokens.input_ids)], 1
            ),
            "attention_mask": torch.cat(
                [tokens.attention_mask.new_ones(photo.shape[:2]), tokens.attention_mask], 1
            ),
            "use_cache": False,
        }
        if language.config.is_encoder_decoder:
            start = torch.full_like(tokens.input_ids[:, :1], language.config.decoder_start_token_id)
            inputs["decoder_input_ids"], last = start, 0
        else:
            last = photo.shape[1] + tokens.attention_mask.sum(1) - 1
        logits: torch.Tensor = language(**inputs).logits[torch.arange(len(questions)), last]
        return logits


def load_answerer(checkpoint: Checkpoint, device: Device) -> VisualAnswerer:
    return (Blip if checkpoint.config["model_type"] == "blip" else Blip2)(checkpoint, device)
