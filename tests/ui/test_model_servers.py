"""A connection's context size, and a reply that was cut short."""

from tests.support.chat_server import DONE, Reply, delta
from tests.support.native_page import signed_in


async def test_a_cut_reply_says_so_and_goes_on(tmp_path, chat_server):
    async with signed_in(tmp_path, chat_server) as tab:
        fields = {"name": "Local", "url": chat_server.url, "model": "small", "level": "private"}
        await tab.act("connections.open")
        for size in ("many", "12"):
            assert "context size" in await tab.attempt(
                "connections.save", **fields, context_tokens=size
            )
        await tab.act("connections.save", **fields, context_tokens="8,192")
        assert tab.vault.connections.all()[0].context_tokens == 8192

        chat_server.queue(Reply(chunks=[delta(content="Once upon"), delta("length"), DONE]))
        await tab.act("chat.send", message="Tell a story.")
        assert "cut short" in tab.regions["main"]
        assert 'data-click="chat.go_on"' in tab.regions["main"]

        await tab.act("chat.go_on")
        assert chat_server.last_prompt.messages[-2]["content"] == "Once upon"
        assert 'data-click="chat.go_on"' not in tab.regions["main"]
