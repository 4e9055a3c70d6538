"""Exports facebook/detr-resnet-50 to ONNX, as the tests' real detector: `export_test_detector.py FOLDER`.

It runs where torch, transformers and onnx are installed, which the product needs none of.
"""

import json
import re
import shutil
import sys
from importlib import import_module
from pathlib import Path

REPOSITORY = "facebook/detr-resnet-50"
_BACKBONE = "model.backbone.conv_encoder.model."
_FROM_TIMM = (
    (r"^conv1\.", "embedder.embedder.convolution."),
    (r"^bn1\.", "embedder.embedder.normalization."),
    (r"^layer(\d)\.(\d+)\.", lambda found: f"encoder.stages.{int(found[1]) - 1}.layers.{found[2]}."),
    (r"\.conv(\d)\.", lambda found: f".layer.{int(found[1]) - 1}.convolution."),
    (r"\.bn(\d)\.", lambda found: f".layer.{int(found[1]) - 1}.normalization."),
    (r"\.downsample\.0\.", ".shortcut.convolution."),
    (r"\.downsample\.1\.", ".shortcut.normalization."),
)


def renamed(key: str) -> str:
    """Rename one weight of timm's backbone, which was published, to fit the ResNet that transformers has."""
    if not key.startswith(_BACKBONE):
        return key
    key = key.removeprefix(_BACKBONE)
    for pattern, replacement in _FROM_TIMM:
        key = re.sub(pattern, replacement, key)
    return _BACKBONE + key


def export(folder: Path) -> None:
    torch, transformers, tensors = map(import_module, ("torch", "transformers", "safetensors.torch"))
    source = Path(
        import_module("huggingface_hub").snapshot_download(REPOSITORY, allow_patterns=["*.json", "*.safetensors"])
    )
    work = folder.with_name(folder.name + ".part")
    work.mkdir(parents=True, exist_ok=True)
    config = json.loads((source / "config.json").read_text())
    config |= {"use_timm_backbone": False, "backbone": None, "use_pretrained_backbone": False}
    config["backbone_config"] = {"model_type": "resnet", "out_features": ["stage1", "stage2", "stage3", "stage4"]}
    (work / "config.json").write_text(json.dumps(config))
    shutil.copyfile(source / "preprocessor_config.json", work / "preprocessor_config.json")
    weights = tensors.load_file(source / "model.safetensors")
    tensors.save_file({renamed(key): value for key, value in weights.items()}, work / "model.safetensors")
    model, report = transformers.DetrForObjectDetection.from_pretrained(
        work, output_loading_info=True, attn_implementation="eager"
    )
    if report["missing_keys"]:
        sys.exit(f"These weights were not found: {sorted(report['missing_keys'])[:5]}")
    torch.onnx.export(
        model.eval(),
        (torch.zeros(1, 3, 240, 320),),
        work / "model.onnx",
        input_names=["pixel_values"],
        output_names=["logits", "pred_boxes"],
        dynamic_axes={"pixel_values": {2: "height", 3: "width"}},
        dynamo=False,
    )
    (work / "model.safetensors").unlink()
    work.rename(folder)


if __name__ == "__main__":
    export(Path(sys.argv[1]))
