"""The way in for ChatGPT: OpenAI's tunnel-client, set up and kept running."""
