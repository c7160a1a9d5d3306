"""Writes parakeet.json: what the `transformers` library (version 5) makes of the test's sound with a small Parakeet.

Its weights are pseudo-random. parakeet.rs makes the same ones from the shapes listed there, so no checkpoint is kept.
"""

import json
from pathlib import Path

import numpy as np
import torch
from transformers import ParakeetFeatureExtractor, ParakeetForTDT, ParakeetTDTConfig

BLANK = 40
ENCODER = {
    "hidden_size": 128,
    "intermediate_size": 192,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 2,
    "num_mel_bins": 80,
    "subsampling_conv_channels": 64,
    "scale_input": False,
}
FRAMES, CHANNELS = [0, 1, 17, -1], [0, 31, 63]


def noise(seed, count):
    """From -1 to 1, by the same hash as parakeet.rs."""
    mixed = (np.arange(count, dtype=np.uint32) + np.uint32(seed * 1_000_003)) * np.uint32(0x9E3779B9)
    mixed = (mixed ^ (mixed >> 15)) * np.uint32(0x85EBCA6B)
    return ((mixed ^ (mixed >> 13)) >> 8).astype(np.float32) / 2**23 - 1


config = ParakeetTDTConfig(
    encoder_config=ENCODER, decoder_hidden_size=64, vocab_size=BLANK + 1, blank_token_id=BLANK, pad_token_id=2
)
model, tensors = ParakeetForTDT(config).eval(), []
for name, tensor in model.state_dict().items():
    if tensor.dim():
        is_scale = "norm" in name and name.endswith(("weight", "running_var"))
        centre, spread = (1, 0.3) if is_scale else (0, 0.3 if tensor.dim() == 1 else 2.5 / tensor[0].numel() ** 0.5)
        tensor.copy_(torch.from_numpy(centre + spread * noise(len(tensors), tensor.numel())).view(tensor.shape))
        tensors.append([name, list(tensor.shape), centre, spread])

here = Path(__file__).parent
samples = np.fromfile(here / "reference.pcm", np.int8).astype(np.float32) / 128
inputs = ParakeetFeatureExtractor(feature_size=80)(samples, sampling_rate=16_000, return_tensors="pt")
with torch.no_grad():
    encoded = model.get_audio_features(**inputs)
    frames = encoded.pooler_output[0, : int(encoded.attention_mask.sum())]
    durations = list(range(BLANK + 1, BLANK + 1 + len(config.durations)))
    output = model.generate(**inputs, decoder_start_token_id=BLANK, suppress_tokens=durations, max_new_tokens=400)
steps = zip(output.sequences[0, 1:].tolist(), output.durations[0].cumsum(0).tolist(), strict=False)
reference = {
    "config": config.to_dict(),
    "tensors": tensors,
    "values": [[f % len(frames), c, round(float(frames[f, c]), 5)] for f in FRAMES for c in CHANNELS],
    "tokens": [[token, frame] for token, frame in steps if token != BLANK],
}
(here / "parakeet.json").write_text(json.dumps(reference) + "\n")
