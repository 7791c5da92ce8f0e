"""`--vlm`: a second look by any multimodal LLM behind an OpenAI-compatible server."""
