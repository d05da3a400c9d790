"""Writes sample_logs/data/: one small, made-up file of each kind that opens as a table. No real tool made them."""

import json
import random
from itertools import product
from pathlib import Path

FOLDER = Path(__file__).resolve().parent.parent / "sample_logs" / "data"


def result_list(rng: random.Random) -> str:
    lines = ["# NPU delegate, nightly run"]
    for size, stride, signed in product((8, 56, 112), (1, 2), (0, 1)):
        status = "Fail" if stride == 2 and signed else "Pass"
        lines.append(f"Conv.Op/input_size_{size}_stride_{stride}_is_signed_{signed},{status},{rng.uniform(0.1, 2):.3f}")
    lines += ["", "# The driver rounds the last window down"]
    for size, window, signed in product((7, 14), (2, 3), (0, 1)):
        status = "Fail" if size == 7 and signed else "Pass"
        lines.append(f"Pool.Op/input_size_{size}_window_{window}_is_signed_{signed},{status},{rng.uniform(0.1, 1):.3f}")
    lines += ["", "Softmax.Op/input_size_10_is_signed_0,KnownFlake,0.210", "Softmax.Op/input_size_10_is_signed_1,Skip"]
    return "\n".join(lines) + "\n"


def profile(rng: random.Random) -> str:
    layers = [
        ("Reformatting CopyNode for Input Tensor 0 to /stem/Conv + /stem/Relu", 0.04),
        ("/stem/Conv + /stem/Relu", 0.3),
    ]
    for stage, block in product(range(3), range(2)):
        at = f"/body/stage{stage}/block{block}"
        layers += [
            (f"{at}/depthwise/Conv + {at}/act/Relu", 0.2 / (stage + 1)),
            (f"PWN(PWN({at}/gate/Sigmoid), {at}/gate/Mul)", 0.03),
            (f"{at}/project/Conv", 0.1),
        ]
    layers += [("/pool/GlobalAveragePool", 0.02), ("Reformatting CopyNode for Input Tensor 0 to /head/Gemm", 0.01)]
    times = [(name, round(time * rng.uniform(0.8, 1.2), 5)) for name, time in [*layers, ("/head/Gemm", 0.9)]]
    runs, whole = 200, sum(time for _, time in times)
    entries = [
        {"name": name, "timeMs": round(time * runs, 3), "averageMs": time, "percentage": round(100 * time / whole, 4)}
        for name, time in times
    ]
    return "[\n  " + "\n, ".join(json.dumps(entry) for entry in [{"count": runs}, *entries]) + "\n]\n"


def record_stream() -> str:
    records = []
    for tower, block, branch in product(("encoder", "decoder"), range(3), ("left", "right")):
        at, stride = f"{tower}/block_{block}/{branch}", 2 if block == 0 else 1
        steps = " ".join(f"i: {step}" for step in (1, stride, stride, 1))
        records.append(
            f'Fusing bias into node name: "{at}/Conv2D" op: "Conv2D" input: "{at}/Pad" input: "{at}/weights" '
            'device: "/device:CPU:0" attr { key: "T" value { type: DT_FLOAT } } '
            f'attr {{ key: "padding" value {{ s: "{"VALID" if branch == "left" else "SAME"}" }} }} '
            f'attr {{ key: "strides" value {{ list {{ {steps} }} }} }}'
        )
    return " ".join([*records[:6], "Restored 12 variables", *records[6:], "segmented street.png into 9 regions"])


def shapes() -> str:
    labels = {}
    for model, width in (("tinynet_v1", 16), ("tinynet_v2", 24), ("edgenet_s", 32)):
        for copy, suffix in enumerate(("", "_0", "_1")):
            labels[f"{model}+conv2d_f32{suffix}"] = [width << copy, 3, 3, width << copy - 1 if copy else 3]
        labels[f"{model}+max_pool_f32"] = [2, 2, 2, 2]
        labels[f"{model}+matmul_f32"] = [width * 4, 10]
    rows = ",\n".join(f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in labels.items())
    return f"Kernel shapes by model\n\n{{\n{rows}\n}}\n"


def metrics() -> str:
    losses = (2.31, 1.62, 1.18, 0.97, 7.4, float("inf"), float("nan"))
    rows = [{"step": 100 * n, "phase": "warmup" if n < 3 else "train", "loss": loss} for n, loss in enumerate(losses)]
    return "".join(json.dumps(row) + "\n" for row in rows)


def configuration() -> str:
    build = {"target": "aarch64", "flags": ["-O2", "-ffast-math"], "backends": {"acl": True, "eigen": False}}
    devices = [{"kind": "cpu", "cores": 8}, {"kind": "npu", "driver": {"name": "lumen", "version": "2.4"}}]
    return (
        json.dumps({"run": "nightly", "build": build, "devices": devices, "seed": 7, "baseline": None}, indent=2) + "\n"
    )


def main() -> None:
    rng = random.Random(6)
    FOLDER.mkdir(parents=True, exist_ok=True)
    for name, text in (
        ("npu-results.csv", result_list(rng)),
        ("layer-profile.json", profile(rng)),
        ("graph-rewrites.txt", record_stream()),
        ("kernel-shapes.txt", shapes()),
        ("metrics.jsonl", metrics()),
        ("run-config.json", configuration()),
    ):
        (FOLDER / name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
