"""Tiny random encoders of the real transformers classes."""

import string

WORDS = [
    "<pad>",
    "<unk>",
    "a",
    "the",
    "red",
    "green",
    "blue",
    "ball",
    "box",
    "dog",
    *string.ascii_lowercase[1:],
]


def tiny_encoder(folder, kind="siglip", seed=0):
    """Save a random model of type siglip, siglip2 or clip in `folder`, and return the folder."""
    import torch
    import transformers
    from tokenizers import Tokenizer, models, pre_tokenizers, processors

    vocabulary = {word: index for index, word in enumerate([*WORDS, "<eos>"])}
    end = vocabulary["<eos>"]
    tokenizer = Tokenizer(models.WordLevel(vocabulary, unk_token="<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing("$A <eos>", special_tokens=[("<eos>", end)])
    special = {"pad_token": "<pad>", "eos_token": "<eos>", "unk_token": "<unk>"}
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special).save_pretrained(folder)

    tower = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}
    tokens = {"vocab_size": len(vocabulary), "pad_token_id": 0, "bos_token_id": 0, "eos_token_id": end}
    picture = (
        {"patch_size": 32, "num_patches": 64} if kind == "siglip2" else {"patch_size": 8, "image_size": 32}
    )
    config = transformers.AutoConfig.for_model(
        kind, text_config=tower | tokens | {"max_position_embeddings": 16}, vision_config=tower | picture
    )
    torch.manual_seed(seed)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    return folder


def with_gemma_tokenizer(folder):
    """Give the model in `folder` a SentencePiece vocabulary, as SigLIP 2 has."""
    from sentencepiece import SentencePieceTrainer

    with (folder / "tokenizer.model").open("wb") as file:
        SentencePieceTrainer.train(
            sentence_iterator=iter(["a ball"]), model_writer=file, model_type="char", pad_id=3, minloglevel=2
        )
    (folder / "tokenizer_config.json").write_text('{"tokenizer_class": "GemmaTokenizer"}')
    return folder
