"""The proxy, between real clients and a scripted provider on loopback."""

import asyncio
import gzip
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from functools import partial

import anthropic
import httpx
import openai
import pytest

import keepsake
from keepsake.embedding.download import DownloadState
from keepsake.model.levels import Level
from keepsake.model.records import Chat, State
from tests.support.chat_server import DEFAULT_REPLY, DONE, ChatServer, Reply, delta
from tests.support.hub import local_hub
from tests.support.providers import anthropic_reply, in_any_api, responses_reply
from tests.support.service import running_service
from tests.support.vaults import PASSPHRASE, home, texts

BEES = "The user keeps bees in Tromsø."
ASK_BEES = "Where do I keep my bees?"
HIDDEN = "The user's bees are insured for 9,000 kroner."
KEY = "the-providers-key"
SYSTEM = "You are terse."


def user(text):
    return {"role": "user", "content": text}


def model(text):
    return {"role": "assistant", "content": text}


@dataclass
class Setup:
    service: object
    provider: ChatServer
    http: httpx.AsyncClient
    token: str = ""

    @property
    def vault(self):
        return self.service.holder.held.vault

    @property
    def url(self):
        return f"{self.service.url}/v1"

    @property
    def sent(self):
        return self.provider.requests[-1].body

    async def connect(self, name="app", level=Level.PRIVATE, upstream=None, key=KEY):
        self.assistant, self.token = await self.vault.assistants.connect(
            name,
            level,
            home(self.vault),
            passphrase=PASSPHRASE,
            upstream=upstream or self.provider.url,
            upstream_key=key,
        )
        self.http.headers["Authorization"] = f"Bearer {self.token}"

    async def post(self, path, **body):
        return await self.http.post(f"{self.url}/{path}", json={"model": "scripted", **body})

    async def chat(self, *messages, **body):
        """The system message that the provider got."""
        answer = await self.post("chat/completions", messages=messages, **body)
        assert answer.status_code == 200, answer.text
        first = self.sent["messages"][0]
        return first["content"] if first["role"] == "system" else ""

    async def recorded(self):
        """The turns of each conversation, once the service has nothing left to do."""
        while self.service.open_requests:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        await asyncio.gather(*self.service.holder.held.tasks)
        store = self.vault.core.store
        await store.load(chat.id for chat in store.all(Chat))
        return sorted(texts(store.turns(chat.id)) for chat in store.all(Chat))

    async def learned(self):
        await self.recorded()
        return texts(self.vault.assistants.taught(self.assistant))

    async def restart(self):
        await self.recorded()
        await self.service.holder.aclose()
        await self.service.holder.unlock(PASSPHRASE)


@pytest.fixture
async def proxy(tmp_path, cheap_passphrases):
    async with keepsake.create(tmp_path / "vault", passphrase=PASSPHRASE) as vault:
        await vault.memory().remember(BEES)
        await vault.memory(level="encrypted").remember(HIDDEN)
    with ChatServer(in_any_api, cors=False) as provider:
        async with (
            running_service(tmp_path / "vault") as service,
            httpx.AsyncClient(trust_env=False, timeout=60) as http,
        ):
            setup = Setup(service, provider, http)
            await setup.connect()
            yield setup


@pytest.fixture
def empty_environment(monkeypatch, tmp_path, proxy):
    """The packages read keys, addresses and proxies from it."""
    for name in list(os.environ):
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))


async def by_chat_completions(proxy, text, stream):
    async with openai.AsyncOpenAI(base_url=proxy.url, api_key=proxy.token) as client:
        messages = [{"role": "system", "content": SYSTEM}, user(text)]
        answer = await client.chat.completions.create(model="m", messages=messages, stream=stream)
        if stream:
            return "".join([each.choices[0].delta.content or "" async for each in answer])
        return answer.choices[0].message.content


async def by_responses(proxy, text, stream):
    async with openai.AsyncOpenAI(base_url=proxy.url, api_key=proxy.token) as client:
        asked = {"model": "m", "instructions": SYSTEM, "input": text, "stream": stream}
        answer = await client.responses.create(**asked)
        if stream:
            return "".join([each.delta async for each in answer if each.type.endswith(".delta")])
        return answer.output_text


async def by_messages(proxy, text, stream):
    # With or without the /v1 that this package adds.
    url = proxy.url if stream else proxy.service.url
    async with anthropic.AsyncAnthropic(base_url=url, api_key=proxy.token) as client:
        asked = {"model": "m", "max_tokens": 99, "system": SYSTEM, "messages": [user(text)]}
        if stream:
            async with client.messages.stream(**asked) as answer:
                return await answer.get_final_text()
        return (await client.messages.create(**asked)).content[0].text


@pytest.mark.usefixtures("empty_environment")
@pytest.mark.parametrize("ask", [by_chat_completions, by_responses, by_messages])
async def test_the_providers_own_packages_get_memory_and_teach(proxy, ask):
    said = {"I live in Leeds.": True, "I play the cello.": False}
    for text, stream in said.items():
        assert await ask(proxy, text, stream) == DEFAULT_REPLY
    for stream in (True, False):
        await ask(proxy, "Where do I live, what do I play, and where are my bees?", stream)
        request = proxy.provider.requests[-1]
        body = request.body
        system = body.get("system") or body.get("instructions") or body["messages"][0]["content"]
        assert system.startswith(f"{SYSTEM}\n\nFrom Keepsake")
        assert all(each in system for each in (BEES, "lives in Leeds", "plays the cello"))
        assert json.dumps(body).count("From Keepsake") == 1
        assert "kroner" not in system
        assert KEY in (request.headers["x-api-key"] or request.headers["authorization"])
        assert proxy.token not in str(request.headers)
    assert (await proxy.recorded())[:2] == [[text, DEFAULT_REPLY] for text in said]
    assert {each.level for each in proxy.vault.assistants.taught(proxy.assistant)} == {"private"}


async def test_llm_gets_memory_and_continues_its_conversation(proxy, tmp_path):
    settings = {"model_id": "local", "model_name": "m", "api_base": proxy.url, "api_key_name": "k"}
    (tmp_path / "extra-openai-models.yaml").write_text(json.dumps([settings]))
    (tmp_path / "keys.json").write_text(json.dumps({"k": proxy.token}))
    run = partial(
        subprocess.run,
        env={"HOME": str(tmp_path), "LLM_USER_PATH": str(tmp_path), "PYTHONUTF8": "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=120,
    )
    for words in (["-m", "local", "I live in Leeds."], ["-c", "--no-stream", ASK_BEES]):
        result = await asyncio.to_thread(run, [sys.executable, "-m", "llm", *words])
        assert result.stdout.strip() == DEFAULT_REPLY, result.stderr
    assert BEES in proxy.sent["messages"][0]["content"]
    assert await proxy.recorded() == [["I live in Leeds.", DEFAULT_REPLY, ASK_BEES, DEFAULT_REPLY]]
    assert await proxy.learned() == ["The user lives in Leeds."]


async def test_all_but_the_system_text_passes_untouched(proxy):
    cached = {"type": "text", "text": SYSTEM, "cache_control": {"type": "ephemeral"}}
    image = {"type": "image", "source": {"type": "base64", "data": "AAAA"}}
    body = {
        "system": [cached],
        "messages": [
            user("Hello \ud83d"),
            model([{"type": "thinking", "thinking": "…", "signature": "c2ln"}]),
            user([image, {"type": "text", "text": ASK_BEES}]),
        ],
        "tools": [{"name": "look", "input_schema": {"type": "object"}}],
        "new_field": [10**30, 0.1, None],
    }
    chunks = [b": ping\r\n\r\n", b"data: {not json}\n\n", b"data: \xf0\x9f", b"\x90\x9d\n\n"]
    proxy.provider.queue(Reply(chunks=chunks, headers={"X-Request-Id": "7", "Set-Cookie": "a=b"}))
    headers = {
        "anthropic-beta": "x",
        "X-New": "1",
        "Content-Encoding": "gzip",
        "x-api-key": "other",
    }
    content = gzip.compress(json.dumps(body).encode())
    answer = await proxy.http.post(
        f"{proxy.url}/messages?beta=true", content=content, headers=headers
    )
    assert (answer.content, answer.headers["x-request-id"]) == (b"".join(chunks), "7")

    request = proxy.provider.requests[-1]
    assert request.path == "/v1/messages?beta=true"
    assert [request.headers[name] for name in headers] == ["x", "1", None, None]
    assert BEES in request.body["system"].pop()["text"]
    assert request.body == body

    proxy.http.cookies.clear()
    proxy.provider.queue(Reply("Slow down.", status=429, headers={"Retry-After": "3"}))
    answer = await proxy.post("chat/completions", messages=[user("I live in Leeds.")])
    assert (answer.status_code, answer.headers["retry-after"]) == (429, "3")
    assert answer.json() == {"error": {"message": "Slow down."}}
    assert proxy.provider.requests[-1].headers["cookie"] is None
    assert await proxy.recorded() == []

    packed = gzip.compress(delta(content="Noted.") + DONE)
    proxy.provider.queue(
        Reply(chunks=[packed[:9], packed[9:]], headers={"Content-Encoding": "gzip"})
    )
    answer = await proxy.post("chat/completions", messages=[user("I live in Leeds.")])
    assert answer.headers["content-encoding"] == "gzip"
    assert await proxy.recorded() == [["I live in Leeds.", "Noted."]]


async def test_a_body_of_any_shape_is_left_for_the_provider_to_judge(proxy):
    shapes = [None, 7, "Hi", [], [None, 7], [user(None)], [user([7, {"type": "text"}])], {"a": 1}]
    shapes += [[{"role": ["user"]}], [{"role": "system", "content": 7}, user(ASK_BEES)]]
    for path in ("chat/completions", "responses", "messages"):
        for shape in shapes:
            fields = ("messages", "input", "system", "tools", "conversation", "max_tokens")
            proxy.provider.queue(Reply(json={"choices": shape, "output": shape, "content": shape}))
            assert (await proxy.post(path, **dict.fromkeys(fields, shape))).status_code == 200


async def test_other_paths_go_only_to_the_provider_and_no_redirect_is_followed(proxy):
    assert (await proxy.http.get(f"{proxy.url}/models")).json()["data"]
    assert proxy.provider.listings[-1].headers["authorization"] == f"Bearer {KEY}"
    await proxy.post("messages/count_tokens", messages=[user("I live in Leeds.")])
    assert "system" not in proxy.sent
    assert await proxy.recorded() == []

    for path in ("../admin", "%2e%2e/admin", "a/%252e%252e/b", "..;/admin", "/admin", "a%5c..", ""):
        target = {"target": f"/v1/{path}".encode()}
        assert (await proxy.http.get(proxy.url, extensions=target)).status_code == 400
    assert len(proxy.provider.listings) == 1

    with ChatServer() as elsewhere:
        proxy.provider.queue(Reply(status=307, headers={"Location": elsewhere.url}))
        answer = await proxy.post("chat/completions", messages=[user(ASK_BEES)])
        assert (answer.status_code, answer.headers.get("location")) == (502, None)
        assert elsewhere.requests == []

    await proxy.connect("keyless", key=None)
    await proxy.http.get(f"{proxy.url}/models")
    assert proxy.provider.listings[-1].headers["authorization"] is None


@pytest.mark.usefixtures("empty_environment")
async def test_each_refusal_is_in_its_apis_shape_and_says_what_to_do(proxy):
    async def refused(status, words):
        with pytest.raises(openai.APIStatusError, match=words) as by_openai:
            await by_chat_completions(proxy, ASK_BEES, True)
        with pytest.raises(anthropic.APIStatusError, match=words) as by_anthropic:
            await by_messages(proxy, ASK_BEES, False)
        assert by_openai.value.status_code == by_anthropic.value.status_code == status
        assert set(by_openai.value.body) == {"message", "type", "param", "code"}
        assert by_anthropic.value.body["type"] == "error"
        return by_anthropic.value.body["error"]["type"]

    await proxy.vault.assistants.revoke(proxy.assistant.id)
    assert await refused(401, "revoked") == "authentication_error"
    _, proxy.token = await proxy.vault.assistants.connect(
        "codex", Level.PRIVATE, home(proxy.vault), passphrase=PASSPHRASE
    )
    assert await refused(403, "no provider") == "permission_error"
    with ChatServer() as stopped:
        await proxy.connect(upstream=stopped.url)
    answer = await proxy.post("responses", input=ASK_BEES)
    assert (answer.status_code, answer.json()["error"]["type"]) == (502, "api_error")
    for encoding, status in (("br", 415), ("gzip", 400)):
        headers = {"Content-Encoding": encoding}
        answer = await proxy.http.post(f"{proxy.url}/responses", content=b"{}{}", headers=headers)
        assert answer.status_code == status
    proxy.service.files.locked.touch()
    await refused(423, "keepsake unlock")
    assert proxy.provider.requests == []


async def test_a_paused_program_still_reaches_its_provider_but_not_the_memory(proxy):
    await proxy.vault.assistants.pause(proxy.assistant.id)
    assert await proxy.chat(user(f"I live in Leeds. {ASK_BEES}")) == ""
    assert (await proxy.http.get(f"{proxy.url}/models")).status_code == 200
    assert await proxy.recorded() == []
    await proxy.vault.assistants.pause(proxy.assistant.id, False)
    assert BEES in await proxy.chat(user(ASK_BEES))


async def test_what_was_just_said_is_kept_when_the_vault_is_closed(proxy):
    await proxy.chat(user("I live in Leeds."))
    await proxy.recorded()
    await proxy.chat(user(ASK_BEES))
    await proxy.service.holder.aclose()
    await proxy.service.holder.unlock(PASSPHRASE)
    assert [ASK_BEES, DEFAULT_REPLY] in await proxy.recorded()


async def test_no_prompt_waits_for_a_model_to_be_downloaded(monkeypatch, tmp_path, proxy):
    with local_hub(monkeypatch, tmp_path) as hub:
        hub.slow_from = 0
        await proxy.chat(user("Ich habe einen Hund, der Bruno heißt."))
        assert BEES in await proxy.chat(user(ASK_BEES))
        assert proxy.vault.core.router.download.state is DownloadState.RUNNING
        await proxy.vault.languages.cancel_download()


async def test_a_stream_arrives_as_it_is_made_and_ends_for_both_sides_together(proxy):
    body = {"messages": [user("I live in Leeds.")], "stream": True}
    proxy.provider.queue(Reply("Half", hang=True), Reply(delay=600), Reply("Half", cut=True))
    async with proxy.http.stream("POST", f"{proxy.url}/chat/completions", json=body) as answer:
        async for line in answer.aiter_lines():
            if "Half" in line:
                break
    assert await asyncio.to_thread(proxy.provider.requests[0].abandoned.wait, 60)

    waiting = asyncio.create_task(proxy.post("chat/completions", **body))
    while len(proxy.provider.requests) < 2:  # noqa: ASYNC110
        await asyncio.sleep(0.01)
    waiting.cancel()
    assert await asyncio.to_thread(proxy.provider.requests[1].abandoned.wait, 60)

    with pytest.raises(httpx.RemoteProtocolError):
        await proxy.post("chat/completions", **body)
    assert await proxy.recorded() == [["I live in Leeds."]]


async def test_a_tool_loop_keeps_its_system_text_and_teaches_nothing_of_the_tools(proxy):
    prompt = "I live in Leeds. Is it too cold for my bees?"
    call = model([{"type": "tool_use", "id": "t1", "name": "weather", "input": {}}])
    result = {"type": "tool_result", "tool_use_id": "t1", "content": "I am allergic to nuts."}
    proxy.provider.queue(partial(anthropic_reply, text="Let me look.", tool="weather"))
    await proxy.post("messages", messages=[user(prompt)])
    first = proxy.sent["system"]
    assert await proxy.learned() == ["The user lives in Leeds."]
    await proxy.post("messages", messages=[user(prompt), call, user([result])])
    assert proxy.sent["system"] == first
    assert await proxy.recorded() == [[prompt, DEFAULT_REPLY]]

    beside = {"type": "text", "text": "I work at Initech."}
    await proxy.post("messages", messages=[user(prompt), call, user([result, beside])])
    assert await proxy.learned() == ["The user lives in Leeds."]


async def test_a_conversation_is_known_through_edits_regenerations_cuts_and_restarts(proxy):
    proxy.provider.queue(
        "Hi there.", "Hello!", "<think>Hm.</think>Where is home?", "A.", "B.", "C."
    )
    await proxy.chat(user("Hello"))
    await proxy.chat(user("Hello"))
    opening = [user("Hello"), model("Hello!\n"), user("Plan my week."), model("Where is home?")]
    await proxy.chat(*opening[:3])
    await proxy.restart()
    await proxy.chat(*opening, user("I live in Leeds."))
    await proxy.chat(*opening, user("I live in Leeds."))
    await proxy.recorded()
    [leeds] = await proxy.vault.memory().recall("Leeds", limit=1)
    assert leeds.record.repeats == ()
    await proxy.chat(*opening[2:], user("I live in York."))
    await proxy.recorded()
    await proxy.chat(user("Hello"))
    continued, other = await proxy.recorded()
    assert " ".join(continued) == (
        "Hello Hi there. Hello! Plan my week. Where is home? I live in Leeds. A. B. "
        "I live in York. C."
    )
    assert other == ["Hello", DEFAULT_REPLY]
    assert {chat.title for chat in proxy.vault.core.store.all(Chat)} == {"Hello"}
    assert texts(await proxy.vault.memory().all()) == ["The user lives in York.", BEES]


async def test_what_is_edited_out_of_a_prompt_is_taken_back_and_can_be_restored(proxy):
    proxy.provider.queue("Hello!", "Lupus is tiring.", "Try the Graslei.")
    opening = [user("Hello"), model("Hello!")]
    await proxy.chat(opening[0])
    await proxy.chat(*opening, user("I have lupus. I live in Ghent."))
    await proxy.restart()
    memory = proxy.vault.memory()

    await proxy.chat(*opening, user("I live in Ghent. Where can I walk?"))
    await proxy.recorded()

    assert texts(await memory.all()) == ["The user lives in Ghent.", BEES]
    assert texts(await memory.listed(State.ARCHIVED)) == ["The user has lupus."]
    found = " ".join(texts(await memory.search_sessions("lupus Graslei"))).lower()
    assert ("lupus" in found, "graslei" in found) == (False, True)


async def test_prompts_after_the_same_examples_are_no_edits(proxy):
    examples = [user("Hello"), model("What shall I note?")]
    for text in ("I play the cello.", "I live in Ghent."):
        await proxy.chat(*examples, user(text))
    assert len(await proxy.learned()) == len(await proxy.vault.memory().all()) - 1 == 2


async def test_a_stored_response_carries_its_conversation_on(proxy):
    proxy.provider.queue(partial(responses_reply, tool="map"))
    last = (await proxy.post("responses", input=ASK_BEES)).json()["id"]
    first = proxy.sent["instructions"]
    output = {"type": "function_call_output", "call_id": "c1", "output": "I am a beekeeper."}
    proxy.provider.queue(partial(responses_reply, text="Up north. Where is home?"))
    last = (await proxy.post("responses", input=[output], previous_response_id=last)).json()["id"]
    assert proxy.sent["instructions"] == first
    await proxy.restart()
    await proxy.post("responses", input="I live in Leeds.", previous_response_id=last)
    assert await proxy.recorded() == [
        [ASK_BEES, "Up north. Where is home?", "I live in Leeds.", DEFAULT_REPLY]
    ]


async def test_the_system_text_changes_only_for_what_is_new_or_taken_back(proxy):
    await proxy.vault.seeds.save(home(proxy.vault).organization, "Answer briefly.")
    history = [{"role": "system", "content": SYSTEM}, user(ASK_BEES)]
    first = await proxy.chat(*history)
    for text in ("Thanks!", "What is 17 times 23?"):
        history += [model(DEFAULT_REPLY), user(text)]
        assert await proxy.chat(*history) == first
    assert [each["role"] for each in proxy.sent["messages"]].count("system") == 1

    [bees] = await proxy.vault.memory().recall("bees", limit=1)
    await proxy.vault.memory().forget(bees.id)
    after = await proxy.chat(*history, model(DEFAULT_REPLY), user("Thanks again!"))
    assert "Answer briefly." in after
    assert "bees" not in after

    await proxy.vault.configure(workspace_memory=False)
    assert await proxy.chat(*history, model(DEFAULT_REPLY), user("I live in Leeds.")) == SYSTEM
    assert await proxy.learned() == []


SAID = "I live in Leeds and my bees are restless."
FIELDS = {"type": "json_schema", "json_schema": {"schema": {"properties": {"title": {}}}}}
HOUSEKEEPING = [
    f"### Task:\nSuggest what the user might ask next.\n<chat_history>\nUSER: {SAID}\n"
    "ASSISTANT: Noted.\n</chat_history>",
    "### Task:\nComplete the text.\n<chat_history>\n</chat_history>\n<text>my bees are</text>",
    f"Five words, as a title.\n\nUser: {SAID}\nAI:",
    f"Three keywords for these: {json.dumps([user(SAID)])}",
    "Write a concise title for this conversation:\nI keep wasps and bees.",
    {
        "messages": [
            {"role": "system", "content": "Give a title to the user's message."},
            user(SAID),
        ]
    },
    {"messages": [user("I keep wasps and bees.")], "response_format": FIELDS},
    {"messages": [user("I keep wasps and bees.")], "max_tokens": 4},
]
DOUBTFUL = [
    [user(f"Gib fünf Wörter aus.\n\nUser: {SAID}\nAI: Noted.")],
    [user(f'History:\nUSER: """{SAID}"""\nQuery: {SAID}')],
    [user(f"Wymyśl krótki nagłówek dla tej wiadomości:\n{SAID}")],
    [user(f"Answer this one in French, please: {SAID}")],
    [user(f"I got this log:\nUser: I keep wasps\nBot: Sorry\n{ASK_BEES}")],
    [user(f"Summarize this thread: Anna says that I keep wasps. {ASK_BEES}")],
    [user(f"<question_text>I keep wasps. {ASK_BEES}</question_text>")],
    [user(SAID), model(DEFAULT_REPLY), user("Now summarize the conversation so far.")],
    [user(SAID), model(DEFAULT_REPLY), user("Name our conversation without any quotation marks.")],
]
PROMPTS = [
    "Suggest a title for my book about my bees.",
    "What should I put on the tags of my bees' hives? Keep this chat short.",
    "My bees' monitor says:\nUser: admin\nStatus: offline\nWhere are they kept?",
    f"{SAID} Why are they?",
    "Summarise the conversation about bees.",
]
PERSONAS = [
    "Stay on the topic of the conversation.",
    "You are kind. Suggest follow-up questions for the conversation.",
    "You are the librarian of a chat app. Suggest book titles when asked.",
    "Keep the conversation friendly. Give each section a title.",
    "Talk like this.\nUser: Hello\nAssistant: Ahoy!",
]


async def test_a_clients_own_requests_neither_get_memory_nor_teach(proxy):
    await proxy.chat(user(SAID))
    before = await proxy.recorded(), await proxy.vault.memory().all()
    for request in HOUSEKEEPING:
        body = {"messages": [user(request)]} if isinstance(request, str) else request
        await proxy.post("chat/completions", **body)
        assert proxy.sent["messages"] == body["messages"]
    assert (await proxy.recorded(), await proxy.vault.memory().all()) == before
    for persona in PERSONAS:
        assert BEES in await proxy.chat({"role": "system", "content": persona}, user(ASK_BEES))
    await proxy.vault.seeds.save(home(proxy.vault).organization, "Answer briefly.")
    for prompt in PROMPTS:
        assert "Answer briefly." in await proxy.chat(user(prompt)), prompt
    assert {*PROMPTS} <= {turns[0] for turns in await proxy.recorded()}


async def test_a_request_that_may_be_the_clients_gets_memory_and_teaches_nothing(proxy):
    await proxy.chat(user(SAID))
    before = await proxy.recorded()
    await proxy.vault.seeds.save(home(proxy.vault).organization, "Answer briefly.")
    for messages in DOUBTFUL:
        system = await proxy.chat(*messages)
        assert (BEES if ASK_BEES in messages[-1]["content"] else "Answer briefly.") in system
    assert await proxy.recorded() == before


async def test_a_history_that_is_packed_into_one_prompt_is_a_conversation(proxy):
    packed = "A friendly talk between a human and an AI.\n\nHuman: I live in Leeds.\nAI:"
    await proxy.chat(user(packed))
    packed += f" {DEFAULT_REPLY}\nHuman: {ASK_BEES}\nAI: "
    assert BEES in await proxy.chat(user(packed))
    assert proxy.sent["messages"][1] == user(packed)
    assert await proxy.recorded() == [["I live in Leeds.", DEFAULT_REPLY, ASK_BEES, DEFAULT_REPLY]]
    assert await proxy.learned() == ["The user lives in Leeds."]


async def test_a_short_answer_is_read_with_its_question_and_examples_are_not_learned(proxy):
    await proxy.chat(user("I am a vet."), model("Noted. Where do you live?"), user("killeen"))
    assert await proxy.recorded() == [["Where do you live?", "killeen", DEFAULT_REPLY]]
    assert ["killeen" in each.lower() for each in await proxy.learned()] == [True]


async def test_retrieved_passages_are_not_the_users_words(proxy):
    prompt = "I live in Leeds. Does this apply to my bees?"
    wrapped = (
        "### Task:\nAnswer from the context, and cite each <source> tag.\n\n<context>\n"
        '<source id="1">I am allergic to nuts.\nUser: hi\nAI: hello</source>\n</context>\n\n'
    )
    assert BEES in await proxy.chat(user(wrapped + prompt))
    assert proxy.sent["messages"][1] == user(wrapped + prompt)
    await proxy.chat(user(prompt), model(DEFAULT_REPLY), user(wrapped + "Thanks."))
    assert await proxy.recorded() == [[prompt, DEFAULT_REPLY, "Thanks.", DEFAULT_REPLY]]
    assert await proxy.learned() == ["The user lives in Leeds."]
