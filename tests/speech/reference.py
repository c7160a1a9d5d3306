"""Writes reference.json: what the `transformers` library's Whisper makes of the test's sound, on float weights."""

import json
from pathlib import Path

import numpy as np
import torch
from transformers import WhisperFeatureExtractor, WhisperForConditionalGeneration

FRAMES, CHANNELS = [0, 1, 37, 150, 749, 1499], [0, 100, 383]

here = Path(__file__).parent
samples = np.fromfile(here / "reference.pcm", np.int8).astype(np.float32) / 128
model = WhisperForConditionalGeneration.from_pretrained("openai/whisper-tiny").eval()
mel = WhisperFeatureExtractor()(samples, sampling_rate=16_000, return_tensors="pt").input_features
with torch.no_grad():
    encoded = model.model.encoder(mel).last_hidden_state
    values = encoded[0]
    tokens, logits = [50258, 50265, 50359, 50363], []
    while tokens[-1] != 50257:
        scores = model(encoder_outputs=(encoded,), decoder_input_ids=torch.tensor([tokens])).logits[0, -1, :50258]
        tokens.append(int(scores.argmax()))
        logits.append(round(float(scores.max()), 4))
reference = {
    "values": [[frame, channel, round(float(values[frame, channel]), 5)] for frame in FRAMES for channel in CHANNELS],
    "tokens": tokens,
    "logits": logits,
}
(here / "reference.json").write_text(json.dumps(reference) + "\n")
