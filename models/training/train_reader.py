"""Trains Bridle's reader for a set number of minutes, and writes it as one file."""

import argparse
import json
import random
import tempfile
import time
from pathlib import Path

import onnx
import torch
import torch.nn.functional as F
from onnxruntime.quantization import QuantType, quantize_dynamic
from safetensors.torch import load_file
from torch import nn

LEARNING_RATES = {"layers": 2.5e-4, "heads": 2e-3}
# A further run takes smaller steps, so that it keeps what the last one had settled.
FURTHER_SHARE = 0.4
WARMUP_STEPS = 60
BATCH_SIZE = 32
# The lowest layers stay as published, which saves time and keeps the languages in line with each other.
FIXED_LAYERS = 3
# Sentences drawn from the grammar, for each written example in a round.
DRAWN_SHARE = 0.45
# An example that was last read with a smaller loss is seen again only by chance.
ALWAYS_LEARN_LOSS, LEAST_CHANCE = 0.3, 0.3
SMOOTHING, DROPOUT = 0.01, 0.05


class Layer(nn.Module):
    def __init__(self, weights, prefix, heads):
        super().__init__()
        self.heads = heads

        def load(make, *names):
            weight, bias = (torch.cat([weights[f"{prefix}.{name}.{part}"] for name in names]) for part in ("weight", "bias"))
            module = make(*reversed(weight.shape))
            module.load_state_dict({"weight": weight, "bias": bias})
            return module

        self.qkv = load(nn.Linear, *(f"attention.self.{name}" for name in ("query", "key", "value")))
        self.out, self.up, self.down = (load(nn.Linear, f"{name}.dense") for name in ("attention.output", "intermediate", "output"))
        self.norms = nn.ModuleList(load(nn.LayerNorm, f"{name}.LayerNorm") for name in ("attention.output", "output"))

    def forward(self, x, mask):
        size = self.out.in_features
        q, k, v = self.qkv(x).reshape(x.shape[0], -1, 3, self.heads, size // self.heads).permute(2, 0, 3, 1, 4).unbind(0)
        weights = (q @ k.transpose(-1, -2) * (size // self.heads) ** -0.5 + mask).softmax(-1)
        attended = (weights @ v).transpose(1, 2).reshape(x.shape[0], -1, size)
        x = self.norms[0](x + F.dropout(self.out(attended), DROPOUT, self.training))
        return self.norms[1](x + self.down(F.gelu(self.up(x))))


class Reader(nn.Module):
    """Gives each token one row: see `readingsOf` in src/language/read/tags.ts."""

    def __init__(self, base, lists):
        super().__init__()
        config, weights = json.loads((base / "config.json").read_text()), load_file(base / "model.safetensors")
        size = config["hidden_size"]
        pieces = weights["embeddings.word_embeddings.weight"][lists["ids"]]
        places = weights["embeddings.position_embeddings.weight"] + weights["embeddings.token_type_embeddings.weight"][0]
        scales = pieces.abs().amax(1, keepdim=True) / 127
        for name, tensor in {"pieces": (pieces / scales).round().to(torch.int8), "scales": scales, "places": places}.items():
            self.register_buffer(name, tensor, persistent=False)
        self.norm = nn.LayerNorm(size)
        self.norm.load_state_dict({part: weights[f"embeddings.LayerNorm.{part}"] for part in ("weight", "bias")})
        count, heads = config["num_hidden_layers"], config["num_attention_heads"]
        self.layers = nn.ModuleList(Layer(weights, f"encoder.layer.{index}", heads) for index in range(count))
        for module in (self.norm, *self.layers[:FIXED_LAYERS]):
            module.requires_grad_(False)
        self.sizes = [*map(len, lists["wordLists"].values()), 1, *map(len, lists["clauseLists"].values())]
        self.named = nn.Parameter(torch.zeros(size))
        self.head = nn.Linear(size, sum(self.sizes))

    def forward(self, ids, named):
        mask = (ids == 1)[:, None, None] * -1e4
        x = self.norm(self.pieces[ids].float() * self.scales[ids] + self.places[: ids.shape[1]])
        for index, layer in enumerate(self.layers):
            x = layer(x + named[..., None] * self.named if index == FIXED_LAYERS else x, mask)
        return self.head(x)


def score(reader, examples):
    """Each example's loss, and whether all of its labels came first."""

    def padded(name, filler):
        width = max(len(example[name]) for example in examples)
        return torch.tensor([example[name] + [filler] * (width - len(example[name])) for example in examples])

    with torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported()):
        rows = reader(padded("ids", 1), padded("named", 0)).float()
    rows = rows.gather(1, padded("firsts", 0)[..., None].expand(-1, -1, rows.shape[-1]))
    roles, starts, weights, *lists = rows.split(reader.sizes, -1)
    owners, labels = padded("owners", -1), padded("clauses", [-100] * len(lists))
    begins = (owners != owners.roll(1, 1)).long().masked_fill(owners < 0, -100)
    begins[:, 0] = -100
    belongs = owners[:, None] == torch.arange(labels.shape[1])[None, :, None]
    shares = weights.transpose(1, 2).masked_fill(~belongs, -1e4).softmax(-1)
    decisions = [(roles, padded("roles", -100), 0.5), (starts, begins, 0.5)]
    decisions += [(shares @ logits, labels[..., index], 1 if index == 0 else 0.6) for index, logits in enumerate(lists)]
    smoothed, plain, exact = 0, 0, True
    for logits, targets, worth in decisions:
        by_class = logits.transpose(1, 2)
        smoothed += worth * F.cross_entropy(by_class, targets, reduction="none", label_smoothing=SMOOTHING).sum(1)
        wrong = F.cross_entropy(by_class.detach(), targets, reduction="none")
        plain += worth * wrong.amax(1)
        exact &= ((logits.argmax(-1) == targets) | (targets < 0)).all(1)
    return smoothed, plain, exact


def rounds(families, drawn, losses):
    """Batches of like length for ever. Each round takes the next rewording of the examples that still teach something."""
    for number in range(10**6):
        due = [index for index, loss in enumerate(losses) if random.random() < max(LEAST_CHANCE, loss / ALWAYS_LEARN_LOSS)]
        chosen = [(index, families[index][number % len(families[index])]) for index in due]
        chosen += [(None, example) for example in random.sample(drawn, min(len(drawn), int(len(due) * DRAWN_SHARE)))]
        chosen.sort(key=lambda item: len(item[1]["ids"]) + random.random() * 2)
        batches = [chosen[start : start + BATCH_SIZE] for start in range(0, len(chosen), BATCH_SIZE)]
        yield from random.sample(batches, len(batches))


def export(reader, lists, path):
    """A line of JSON with the word pieces and the lists, and then the network in ONNX at 8 bits."""
    with tempfile.TemporaryDirectory() as folder:
        whole, small = Path(folder, "whole.onnx"), Path(folder, "small.onnx")
        sample, names = torch.zeros(1, 7, dtype=torch.long), ["ids", "named"]
        axes = {name: {1: "tokens"} for name in (*names, "rows")}
        torch.onnx.export(
            reader.eval(), (sample, sample), whole, input_names=names, output_names=["rows"], dynamic_axes=axes, opset_version=17, dynamo=False
        )
        # The full range overflows on x86-64 processors that lack VNNI.
        quantize_dynamic(whole, small, ["MatMul"], per_channel=True, reduce_range=True, weight_type=QuantType.QInt8)
        vocabulary = [[piece, round(value, 3)] for piece, value in lists["vocabulary"]]
        header = {"vocabulary": vocabulary, "lists": [lists["wordLists"], lists["clauseLists"]]}
        path.write_bytes(json.dumps(header, ensure_ascii=False, separators=(",", ":")).encode() + b"\n" + small.read_bytes())


def carry_on(reader, lists, path):
    """Takes up the weights that `export` wrote. False if they are for other lists of labels, and so of no use."""
    header, network = path.read_bytes().split(b"\n", 1)
    if json.loads(header)["lists"] != [lists["wordLists"], lists["clauseLists"]]:
        return False
    graph = onnx.load_from_string(network).graph
    stored = {tensor.name: torch.tensor(onnx.numpy_helper.to_array(tensor)) for tensor in graph.initializer}
    # The export renames the matrices, but uses them in the order in which the modules were made.
    matrices = [node.input[1].removesuffix("_quantized") for node in graph.node if node.op_type == "MatMulInteger"]
    linears = [name for name, module in reader.named_modules() if isinstance(module, nn.Linear)]
    for name, matrix in zip(linears, matrices, strict=True):
        stored[f"{name}.weight"] = (stored[f"{matrix}_quantized"] * stored[f"{matrix}_scale"]).T
    # It also renames this parameter, since an input has its name.
    stored["named"] = stored["named.1"]
    with torch.no_grad():
        for name, parameter in reader.named_parameters():
            if parameter.requires_grad:
                parameter.copy_(stored[name])
    return True


def count_exact(reader, examples):
    with torch.no_grad():
        right = sum(score(reader.eval(), examples[start : start + 50])[2].sum().item() for start in range(0, len(examples), 50))
    reader.train()
    return f"{right} of {len(examples)} exact"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--base", type=Path, required=True, help="folder with the publisher's files")
    parser.add_argument("--data", type=Path, required=True, help="folder that generate.ts wrote")
    parser.add_argument("--start", type=Path, required=True, help="the reader.bin to train further")
    parser.add_argument("--out", type=Path, required=True, help="folder for the new reader.bin")
    parser.add_argument("--minutes", type=float, required=True)
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()
    torch.set_num_threads(args.threads)
    torch.set_flush_denormal(True)
    args.out.mkdir(parents=True, exist_ok=True)
    [lists], families, drawn, valid = (
        [json.loads(line) for line in (args.data / f"{name}.jsonl").open()] for name in ("lists", "train", "drawn", "valid")
    )
    families = [family for family in families if family]

    reader = Reader(args.base, lists)
    is_further = carry_on(reader, lists, args.start)
    share = FURTHER_SHARE if is_further else 1
    print(f"held aside, before: {count_exact(reader, valid)}", flush=True)
    groups = {"layers": [p for p in reader.layers.parameters() if p.requires_grad], "heads": [reader.named, *reader.head.parameters()]}
    optimizer = torch.optim.AdamW([{"params": params} for params in groups.values()], betas=(0.9, 0.98), fused=True)
    losses, recent = [1.0] * len(families), []
    started_at = time.monotonic()
    for step, batch in enumerate(rounds(families, drawn, losses), 1):
        progress = (time.monotonic() - started_at) / (args.minutes * 60)
        if progress >= 1:
            break
        for group, rate in zip(optimizer.param_groups, LEARNING_RATES.values()):
            group["lr"] = share * rate * min(step / WARMUP_STEPS, 1, (1 - progress) / 0.8)
        smoothed, plain, exact = score(reader, [example for _, example in batch])
        smoothed.mean().backward()
        nn.utils.clip_grad_norm_(reader.parameters(), 2.0, foreach=True)
        optimizer.step()
        optimizer.zero_grad()
        for (index, _), loss in zip(batch, plain.tolist()):
            if index is not None:
                losses[index] = loss
        recent += exact.tolist()
        if step % 200 == 0:
            print(f"{progress:.0%}, {step * BATCH_SIZE} examples: {sum(recent) / len(recent):.3f} exact", flush=True)
            recent = []

    print(f"held aside, at the end: {count_exact(reader, valid)}", flush=True)
    export(reader, lists, args.out / "reader.bin")


if __name__ == "__main__":
    main()
