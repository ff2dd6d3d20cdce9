"""Drives a Wyoming service with the reference client: it has a sentence spoken, transcribed and handled, each on a new connection."""
import asyncio
import json
import sys

from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioChunkConverter, AudioStart, AudioStop
from wyoming.client import AsyncTcpClient
from wyoming.handle import Handled
from wyoming.info import Describe, Info
from wyoming.tts import Synthesize


async def request(events, last_type):
    async with AsyncTcpClient("127.0.0.1", int(sys.argv[1])) as client:
        for event in events:
            await client.write_event(event.event())
        answers = [await client.read_event()]
        while answers[-1].type != last_type:
            answers.append(await client.read_event())
        return answers


async def main():
    info = Info.from_event((await request([Describe()], "info"))[0])
    spoken = await request([Synthesize(text=sys.argv[2])], "audio-stop")
    converter = AudioChunkConverter(rate=48000, width=4, channels=2)
    chunks = [converter.convert(AudioChunk.from_event(event)) for event in spoken[1:-1]]
    recording = [Transcribe(language="en"), AudioStart(48000, 4, 2), *chunks, AudioStop()]
    text = Transcript.from_event((await request(recording, "transcript"))[0]).text
    handled = await request([Transcript(text, context={"conversation_id": "rig"})], "handled")
    programs = [program.name for program in info.handle + info.asr + info.tts]
    rate = AudioStart.from_event(spoken[0]).rate
    print(json.dumps({"programs": programs, "rate": rate, "text": text, "reply": Handled.from_event(handled[0]).text}))


asyncio.run(main())
