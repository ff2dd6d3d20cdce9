"""Trains Bridle's adapter for a set number of minutes. Run it again to resume from its checkpoint."""

import argparse
import json
import random
import time
from collections import Counter
from pathlib import Path

import torch
import torch.nn.functional as F
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer

from adapter_network import Batch, Network

PEAK_LEARNING_RATE = 1e-3
WARMUP_STEPS = 25
FIRST_BATCH_SIZE, LAST_BATCH_SIZE = 12, 40
# An example with a smaller loss is learned from only now and then, with a weight that makes up for it.
ALWAYS_LEARN_LOSS = 0.4
RANDOM_RIVAL_TOKENS = 200
CHECKPOINT_SECONDS = 180
VALIDATION_SECONDS = 900
VALIDATION_EXAMPLES = 300


class Examples:
    """Serves the least used lines of a file first, and reads the file again when it changes."""

    def __init__(self, path, tokenizer, uses):
        self.path, self.tokenizer, self.uses = path, tokenizer, uses
        self.modified, self.queue = None, []

    def take(self, count):
        modified = self.path.stat().st_mtime
        settled = time.time() - modified > 2
        if len(self.queue) < count or (modified != self.modified and settled):
            self.modified = modified
            # A line that the file repeats is meant to be seen that many times more often.
            copies = Counter(self.path.read_text().splitlines())
            turns = [
                ((self.uses[line] + copy) // total, random.random(), line)
                for line, total in copies.items()
                for copy in range(total)
            ]
            self.queue = [line for *_, line in sorted(turns, reverse=True)]
            print(f"read {len(self.queue)} examples", flush=True)
        lines, self.queue = self.queue[-count:], self.queue[:-count]
        self.uses.update(lines)
        return [encode(self.tokenizer, line) for line in lines]


def encode(tokenizer, line):
    example = json.loads(line)
    return tuple(tokenizer.encode(example[part], add_special_tokens=False).ids for part in ("prompt", "answer"))


def score(network, hidden, batch, vocabulary):
    """Each example's summed loss, and whether every one of its tokens came first."""
    logits = hidden @ network.embedding[vocabulary].T
    targets = torch.searchsorted(vocabulary, batch.targets)

    def per_example(values):
        return torch.zeros(len(batch.examples)).index_add(0, batch.owners, values)

    losses = per_example(F.cross_entropy(logits, targets, reduction="none"))
    return losses, per_example((logits.argmax(1) != targets).float()) == 0


def rivals(network, batch, language_tokens):
    """Decoding is constrained, so the softmax needs only the tokens that could be chosen and a sample."""
    language_tokens.update(token for prompt, answer in batch.examples for token in answer if token not in prompt)
    sample = torch.randint(len(network.embedding), (RANDOM_RIVAL_TOKENS,))
    return torch.cat([batch.tokens, batch.targets, torch.tensor(list(language_tokens)), sample]).unique()


def learn(network, optimizer, batch, language_tokens):
    vocabulary = rivals(network, batch, language_tokens)
    hidden, products = network.first_pass(batch)
    losses, exact = score(network, hidden, batch, vocabulary)
    chances = (losses / ALWAYS_LEARN_LOSS).clamp(max=1)
    chosen = (torch.rand(len(chances)) < chances).nonzero()[:, 0].tolist()
    if chosen:
        hidden, subset = network.second_pass(batch, products, chosen)
        (score(network, hidden, subset, vocabulary)[0] / chances[chosen]).sum().div(len(chances)).backward()
        torch.nn.utils.clip_grad_norm_(network.adapter.values(), 1.0, foreach=True)
        optimizer.step()
        optimizer.zero_grad()
    return Counter(
        examples=len(losses), tokens=len(batch.tokens), learned=len(chosen), loss=losses.sum().item(), exact=exact.sum().item()
    )


def validate(network, tokenizer, path, language_tokens):
    examples = [encode(tokenizer, line) for line in path.read_text().splitlines()[:VALIDATION_EXAMPLES]]
    right = 0
    for start in range(0, len(examples), 25):
        batch = Batch(examples[start : start + 25])
        hidden, _ = network.first_pass(batch)
        right += score(network, hidden, batch, rivals(network, batch, language_tokens))[1].sum().item()
    print(f"held aside: {right} of {len(examples)} exact", flush=True)


def write_whole(path, write):
    partial = path.with_suffix(".partial")
    write(partial)
    partial.replace(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--base", type=Path, required=True, help="folder with the publisher's files")
    parser.add_argument("--data", type=Path, required=True, help="folder with train.jsonl and valid.jsonl")
    parser.add_argument("--out", type=Path, required=True, help="folder for the checkpoint and the adapter")
    parser.add_argument("--minutes", type=float, required=True, help="in all, resumed runs included")
    parser.add_argument("--start", type=Path, help="an adapter to carry on from")
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()
    torch.set_num_threads(args.threads)
    torch.set_flush_denormal(True)
    args.out.mkdir(parents=True, exist_ok=True)

    network = Network(args.base)
    if args.start:
        network.import_adapter(load_file(args.start))
    tokenizer = Tokenizer.from_file(str(args.base / "tokenizer.json")).compile()
    optimizer = torch.optim.AdamW(network.adapter.values(), betas=(0.9, 0.99), weight_decay=0.01, fused=True)
    state = {"step": 0, "seconds": 0.0, "uses": Counter(), "language_tokens": set()}
    checkpoint = args.out / "checkpoint.pt"
    if checkpoint.exists():
        state, adapter, moments = torch.load(checkpoint)
        for name, tensor in adapter.items():
            network.adapter[name].data.copy_(tensor)
        optimizer.load_state_dict(moments)
    examples = Examples(args.data / "train.jsonl", tokenizer, state["uses"])

    saved_at = validated_at = time.monotonic()
    started_at = saved_at - state["seconds"]
    totals = Counter()
    while (progress := state["seconds"] / (args.minutes * 60)) < 1:
        state["step"] += 1
        rate = PEAK_LEARNING_RATE * min(state["step"] / WARMUP_STEPS, 1, (1 - progress) / 0.7)
        optimizer.param_groups[0]["lr"] = rate
        size = round(FIRST_BATCH_SIZE + (LAST_BATCH_SIZE - FIRST_BATCH_SIZE) * progress**0.5)
        totals += learn(network, optimizer, Batch(examples.take(size)), state["language_tokens"])
        now = time.monotonic()
        state["seconds"] = now - started_at
        finished = state["seconds"] >= args.minutes * 60
        if finished or now - saved_at > CHECKPOINT_SECONDS:
            write_whole(checkpoint, lambda path: torch.save((state, network.adapter, optimizer.state_dict()), path))
            write_whole(args.out / "adapter.safetensors", lambda path: save_file(network.exported_adapter(), path))
            means = ", ".join(f"{name} {totals[name] / totals['examples']:.3f}" for name in ("loss", "exact", "learned"))
            print(
                f"{state['seconds'] / 60:.1f} min, step {state['step']}, {state['uses'].total()} examples:",
                f"{means}, {totals['tokens'] / (now - saved_at):.0f} tokens/s",
                flush=True,
            )
            saved_at, totals = now, Counter()
        if finished or now - validated_at > VALIDATION_SECONDS:
            validate(network, tokenizer, args.data / "valid.jsonl", state["language_tokens"])
            validated_at = now


if __name__ == "__main__":
    main()
