"""A terminal chat that remembers. Run `keepsake init` once, then:

KEEPSAKE_PASSPHRASE=... OPENAI_API_KEY=... python openai_chat.py VAULT_FOLDER MODEL
"""

import asyncio
import os
import sys

from openai import AsyncOpenAI
from openai.types.chat import ChatCompletionMessageParam as Message

import keepsake


async def chat(client: AsyncOpenAI, model: str, vault: keepsake.Vault) -> None:
    memory = vault.memory(level="anonymous")  # The provider may keep prompts.
    turns: list[Message] = []
    for prompt in sys.stdin:
        recalled = await memory.context(prompt)
        system: list[Message] = [{"role": "system", "content": recalled}] if recalled else []
        turns.append({"role": "user", "content": prompt})
        reply = await client.chat.completions.create(model=model, messages=system + turns)
        turns.append({"role": "assistant", "content": reply.choices[0].message.content})
        print(turns[-1]["content"])
        await memory.learn(prompt)


async def main(folder: str, model: str) -> None:
    passphrase = os.environ["KEEPSAKE_PASSPHRASE"]
    async with AsyncOpenAI() as client, keepsake.open(folder, passphrase=passphrase) as vault:
        await chat(client, model, vault)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
