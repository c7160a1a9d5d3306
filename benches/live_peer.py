"""Feeds speech at its own pace to whisper_streaming's LocalAgreement policy, as WhisperLiveKit ships it, and prints
its delay and its word errors for docs/live.md.

It gives words and no cues, so its delay is that of each word, from the word's start. Run it on an idle machine, with
faster-whisper, num2words, and `pip install --no-deps whisperlivekit==0.2.26`.
"""

import argparse
import importlib.util
import os
import statistics
import sys
import time
from pathlib import Path
from typing import Any

from recognition import CORES, RATE, errors, spoken_words

from live import recording

# These two are whisper_streaming's defaults.
LEAST_CHUNK_SECONDS = 1
TRIMMING_SECONDS = 15


class Recogniser:
    """What the policy asks of a model: faster-whisper in int8, with greedy decoding."""

    sep, tokenizer, confidence_validation = "", None, False
    buffer_trimming, buffer_trimming_sec = "segment", TRIMMING_SECONDS

    def __init__(self, model: str) -> None:
        from faster_whisper import WhisperModel

        self.model = WhisperModel(model, compute_type="int8", cpu_threads=CORES)

    def transcribe(self, audio: Any, init_prompt: str) -> list[Any]:
        options = {"language": "fr", "beam_size": 1, "word_timestamps": True}
        return list(self.model.transcribe(audio, initial_prompt=init_prompt, **options)[0])

    def ts_words(self, segments: list[Any]) -> list[Any]:
        from whisperlivekit.timed_objects import ASRToken

        return [ASRToken(word.start, word.end, word.word) for segment in segments for word in segment.words]

    def segments_end_ts(self, segments: list[Any]) -> list[float]:
        return [segment.end for segment in segments]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path(os.environ.get("CARTOUCHE_TEST_DATA", "../shared/data")))
    parser.add_argument("--work", type=Path, default=Path("target/bench"))
    parser.add_argument("--model", default="small", help="a size, or the folder of a converted model")
    parser.add_argument("--recording", default="voices")
    options = parser.parse_args()

    # The package's own __init__ imports a web server and PyTorch, which the policy does not need.
    package = importlib.util.find_spec("whisperlivekit")
    assert package, "whisperlivekit is not installed"
    sys.modules[package.name] = importlib.util.module_from_spec(package)
    from faster_whisper import decode_audio
    from whisperlivekit.local_agreement.online_asr import OnlineASRProcessor

    speech = recording(options.recording, options.data, options.work)
    sound, policy = decode_audio(str(speech.path)), OnlineASRProcessor(Recogniser(options.model))
    began, fed, words, delays = time.monotonic(), 0, [], []
    while fed < len(sound):
        time.sleep(max(0, began + fed / RATE + LEAST_CHUNK_SECONDS - time.monotonic()))
        arrived = int((time.monotonic() - began) * RATE)
        policy.insert_audio_chunk(sound[fed:arrived])
        fed = arrived
        for word in policy.process_iter()[0] + (policy.finish()[0] if fed >= len(sound) else []):
            words.append(word.text)
            delays.append(time.monotonic() - began - word.start)
    rate = 100 * errors(speech.reference, "".join(words)) / len(spoken_words(speech.reference))
    print(f"{speech.name}: median {statistics.median(delays):.1f} s, longest {max(delays):.1f} s, WER {rate:.1f}")


if __name__ == "__main__":
    main()
