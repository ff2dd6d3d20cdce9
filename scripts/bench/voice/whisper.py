"""The peer: faster-whisper at its fastest usual settings. Prints a transcript and its time for each raw float32 file."""
import json
import sys
import time

import numpy
from faster_whisper import WhisperModel

name, threads, *paths = sys.argv[1:]
model = WhisperModel(name, device="cpu", compute_type="int8", cpu_threads=int(threads))


def transcribe(path):
    samples = numpy.fromfile(path, dtype=numpy.float32)
    started = time.perf_counter()
    segments, _ = model.transcribe(samples, language="en", beam_size=1, temperature=0, without_timestamps=True)
    text = "".join(segment.text for segment in segments)
    return {"text": text, "ms": 1000 * (time.perf_counter() - started)}


transcribe(paths[0])
print(json.dumps([transcribe(path) for path in paths]))
