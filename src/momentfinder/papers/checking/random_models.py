"""Multimodal LLMs of the real transformers classes with random weights."""

from pathlib import Path
from typing import Any

import torch
import transformers
from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers, trainers

from momentfinder.papers.evident.prompt import INSTRUCTION

PLACEHOLDER = "<|image_pad|>"
SPECIAL = [
    *("<|endoftext|>", "<|im_start|>", "<|im_end|>", PLACEHOLDER, "<|video_pad|>", "<|vision_start|>"),
    *("<|vision_end|>", "<img>", "</img>", "<fake_token_around_image>", "<global-img>", "<end_of_utterance>"),
]
WORDS = (
    "system\nYou are a helpful assistant.\nuser\nassistant\nUser: Assistant:\ntimestamp: seconds; feature: \n"
    f"Subject: person\nObject: object\nThe video lasts\nQuery: a red green blue ball box\n"
    f"{INSTRUCTION} [[1, 2], [3, 4]]"
)
QWEN_PIECES = r"[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
IDS = {"image_token_id": SPECIAL.index(PLACEHOLDER)}
QWEN_IDS = IDS | {"video_token_id": 4, "vision_start_token_id": 5, "vision_end_token_id": 6}


def small_tokenizer() -> Any:
    """Byte-level and split like Qwen's, with one token for each word of the prompt."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(QWEN_PIECES), "isolated"),
            pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=512, special_tokens=SPECIAL, initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator([WORDS], trainer)
    return transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="<|im_end|>")


def tiny_config(family: str, width: int = 32, layers: int = 4) -> Any:
    """`family` is a key of `FAMILIES`. A visual token covers 8 x 8 pixels."""
    text: dict[str, Any] = {
        "hidden_size": width,
        "intermediate_size": 2 * width,
        "num_hidden_layers": layers,
        "num_attention_heads": width // 16,
        "num_key_value_heads": width // 32,
        "vocab_size": 512,
        "initializer_range": width**-0.5,
        **{"bos_token_id": 0, "pad_token_id": 0, "eos_token_id": 2},
    }
    rope = {"rope_parameters": {"rope_type": "default", "rope_theta": 1000.0, "mrope_section": [4, 2, 2]}}
    tower = {"hidden_size": 32, "intermediate_size": 32, "patch_size": 4, "initializer_range": 0.1}
    qwen_tower = tower | {"depth": 2, "num_heads": 2, "out_hidden_size": width}
    other_tower = tower | {"num_hidden_layers": 1, "num_attention_heads": 2, "image_size": 32}
    options: dict[str, Any] = {
        "qwen2_5_vl": QWEN_IDS
        | {
            "text_config": text | rope,
            "vision_config": qwen_tower | {"window_size": 16, "fullatt_block_indexes": [1]},
        },
        "qwen3_vl": QWEN_IDS
        | {
            "text_config": text | rope | {"head_dim": 16},
            "vision_config": qwen_tower | {"deepstack_visual_indexes": [0, 1], "num_position_embeddings": 16},
        },
        "internvl": IDS | {"text_config": text | {"model_type": "qwen2"}, "vision_config": other_tower},
        "smolvlm": IDS
        | {
            "text_config": text | {"model_type": "llama"},
            "vision_config": other_tower,
            "scale_factor": 2,
            "pad_token_id": 0,
        },
    }
    return transformers.AutoConfig.for_model(family, **options[family])


def save_backbone(folder: Path, config: Any, device: str = "cpu", dtype: torch.dtype = torch.float32) -> Path:
    torch.manual_seed(0)
    with torch.device(device):
        model = transformers.AutoModelForImageTextToText.from_config(config, dtype=dtype)
    model.lm_head.weight.data *= 4  # it stays frozen, and has to allow a confident answer
    transformers.logging.disable_progress_bar()
    model.save_pretrained(folder)
    small_tokenizer().save_pretrained(folder)
    return folder


def save_teacher(folder: Path, width: int = 32, layers: int = 1) -> Path:
    """A random DINOv2. Width 1024 and 24 layers are the large one's."""
    torch.manual_seed(0)
    config = transformers.Dinov2Config(
        hidden_size=width, num_hidden_layers=layers, num_attention_heads=max(width // 64, 1)
    )
    transformers.Dinov2Model(config).save_pretrained(folder)
    return folder
