"""SmolLM2 with a LoRA adapter, arranged for training on one CPU core.

Examples are packed without padding behind one shared start token. The frozen matrix products are
nearly all of the cost, so a first pass keeps them and a second pass, over only the examples worth
learning from, reuses them.
"""

import json
from pathlib import Path

import torch
import torch.nn.functional as F
from safetensors.torch import load_file

RANK = 16
SCALE = 2.0
START_TOKEN = 1
# The frozen products take less time in 16 bits, on a processor that has them.
FROZEN = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
# Projections that read the same input are one product, and share the adapter's first factor.
FUSED = {
    "qkv": ["self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"],
    "out": ["self_attn.o_proj"],
    "gate_up": ["mlp.gate_proj", "mlp.up_proj"],
    "down": ["mlp.down_proj"],
}


class Batch:
    """Packs (prompt tokens, answer tokens) pairs into rows. Row 0 is the start token."""

    def __init__(self, examples):
        tokens, positions, scored, targets, owners, self.spans = [START_TOKEN], [0], [], [], [], []
        for owner, (prompt, answer) in enumerate(examples):
            first, read = len(tokens), prompt + answer[:-1]
            tokens += read
            positions += range(1, len(read) + 1)
            scored += range(first + len(prompt) - 1, len(tokens))
            targets += answer
            owners += [owner] * len(answer)
            self.spans.append(range(first, len(tokens)))
        self.examples = examples
        self.tokens, self.positions, self.scored, self.targets, self.owners = map(
            torch.tensor, (tokens, positions, scored, targets, owners)
        )
        # Attention alone works on a padded grid, one example to a line.
        width = 1 + max(map(len, self.spans))
        self.grid = torch.tensor([[0, *span] + [0] * (width - 1 - len(span)) for span in self.spans])
        cells = [line * width + 1 + i for line, span in enumerate(self.spans) for i in range(len(span))]
        self.cells = torch.tensor([0, *cells])


class KnownProduct(torch.autograd.Function):
    """An adapted linear layer whose output was computed by an earlier pass."""

    @staticmethod
    def forward(ctx, x, a, b, weight, output):
        ctx.save_for_backward(x, a, b, weight)
        return output

    @staticmethod
    def backward(ctx, grad):
        x, a, b, weight = ctx.saved_tensors
        low = (grad @ b.T).mul_(SCALE)
        grad_x = (grad.to(FROZEN) @ weight).float().addmm_(low, a) if ctx.needs_input_grad[0] else None
        return grad_x, low.T @ x, (x @ a.T).mul_(SCALE).T @ grad, None, None


class Network:
    def __init__(self, base: Path):
        config = json.loads((base / "config.json").read_text())
        stored = {name: tensor.float() for name, tensor in load_file(base / "model.safetensors").items()}
        self.layers = config["num_hidden_layers"]
        self.heads, self.kv_heads = config["num_attention_heads"], config["num_key_value_heads"]
        self.head_size = config["hidden_size"] // self.heads
        self.epsilon = config["rms_norm_eps"]
        self.frequencies = config["rope_theta"] ** (-torch.arange(0, self.head_size, 2) / self.head_size)
        self.embedding = stored["model.embed_tokens.weight"]
        self.norms = {name: tensor for name, tensor in stored.items() if "norm" in name}
        self.weights, self.part_rows, self.adapter = {}, {}, {}
        for layer in range(self.layers):
            for group, parts in FUSED.items():
                matrices = [stored.pop(f"model.layers.{layer}.{part}.weight") for part in parts]
                key = f"{layer}.{group}"
                self.weights[key] = torch.cat(matrices).to(FROZEN)
                self.part_rows[key] = [len(matrix) for matrix in matrices]
                outputs, inputs = self.weights[key].shape
                first = torch.empty(RANK, inputs).uniform_(-1, 1) / inputs**0.5
                self.adapter[f"{key}.a"] = first.requires_grad_()
                self.adapter[f"{key}.b"] = torch.zeros(RANK, outputs, requires_grad=True)

    @torch.no_grad()
    def first_pass(self, batch):
        """The final hidden state at each answer position, and the products for `second_pass`."""
        products = {}

        def linear(key, x, _only_scored):
            low = x @ self.adapter[f"{key}.a"].T
            frozen = (x.to(FROZEN) @ self.weights[key].T).float()
            products[key] = frozen.addmm_(low, self.adapter[f"{key}.b"], alpha=SCALE)
            return products[key]

        return self._run(batch, linear), products

    def second_pass(self, batch, products, chosen):
        """As `first_pass`, with gradients, for the examples whose indexes are in `chosen`."""
        subset = Batch([batch.examples[index] for index in chosen])
        rows = torch.tensor([0, *(row for index in chosen for row in batch.spans[index])])
        scored_rows = torch.isin(batch.owners, torch.tensor(chosen)).nonzero()[:, 0]

        def linear(key, x, only_scored):
            output = products.pop(key).index_select(0, scored_rows if only_scored else rows)
            a, b = self.adapter[f"{key}.a"], self.adapter[f"{key}.b"]
            return KnownProduct.apply(x, a, b, self.weights[key], output)

        return self._run(subset, linear), subset

    def _run(self, batch, linear):
        x = self.embedding[batch.tokens]
        angles = (batch.positions[:, None] * self.frequencies)[:, None]
        cos, sin = torch.cat([angles.cos()] * 2, -1), torch.cat([-angles.sin(), angles.sin()], -1)
        for layer in range(self.layers):
            last = layer == self.layers - 1
            qkv = linear(f"{layer}.qkv", self._norm(x, f"layers.{layer}.input_layernorm"), False)
            attended = self._attend(batch, qkv, cos, sin)
            if last:
                x, attended = x[batch.scored], attended[batch.scored]
            x = x + linear(f"{layer}.out", attended, last)
            normed = self._norm(x, f"layers.{layer}.post_attention_layernorm")
            gate, up = linear(f"{layer}.gate_up", normed, last).chunk(2, -1)
            x = x + linear(f"{layer}.down", F.silu(gate) * up, last)
        return self._norm(x, "norm")

    def _norm(self, x, name):
        return F.rms_norm(x, x.shape[-1:], self.norms[f"model.{name}.weight"], self.epsilon)

    def _attend(self, batch, qkv, cos, sin):
        qk, v = qkv.view(len(qkv), -1, self.head_size).split([self.heads + self.kv_heads, self.kv_heads], 1)
        qk = torch.addcmul(qk * cos, qk.roll(self.head_size // 2, -1), sin)
        q, k, v = (
            part.index_select(0, batch.grid.flatten()).unflatten(0, batch.grid.shape).transpose(1, 2)
            for part in (*qk.split([self.heads, self.kv_heads], 1), v)
        )
        attended = F.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True)
        return attended.transpose(1, 2).reshape(batch.grid.numel(), -1).index_select(0, batch.cells)

    def import_adapter(self, tensors):
        """The reverse of `exported_adapter`."""
        for key in self.part_rows:
            layer, group = key.split(".")
            names = [f"model.layers.{layer}.{part}" for part in FUSED[group]]
            self.adapter[f"{key}.a"].data.copy_(tensors[f"{names[0]}.lora_A.weight"])
            self.adapter[f"{key}.b"].data.copy_(torch.cat([tensors[f"{name}.lora_B.weight"] for name in names]).T / SCALE)

    def exported_adapter(self):
        """16-bit factors under the base's names: a weight becomes weight + lora_B @ lora_A."""
        tensors = {}
        for key, rows in self.part_rows.items():
            layer, group = key.split(".")
            seconds = (self.adapter[f"{key}.b"].detach().T * SCALE).split(rows)
            for part, second in zip(FUSED[group], seconds):
                name = f"model.layers.{layer}.{part}"
                tensors[f"{name}.lora_A.weight"] = self.adapter[f"{key}.a"].detach().half()
                tensors[f"{name}.lora_B.weight"] = second.half().contiguous()
        return tensors
