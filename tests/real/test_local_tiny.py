"""hf: judges on tiny models with random weights, whose verdicts vary more than a real one's."""

import asyncio
import json
import os
import signal
import subprocess
import sys
from dataclasses import replace
from itertools import islice

import pytest

from pytest_judgesheet import JudgesheetError
from pytest_judgesheet.config import Settings
from pytest_judgesheet.judges.backend import CallFailed, Failure
from pytest_judgesheet.judges.local import LocalJudge
from pytest_judgesheet.judges.prompts.prompt import BUILTIN, prompt_of
from pytest_judgesheet.judges.request import Cause, Request
from pytest_judgesheet.stimuli import draws
from pytest_judgesheet.stimuli.bank import bank
from pytest_judgesheet.stimuli.material import Material
from pytest_judgesheet.stimuli.pair import Fields

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

from pytest_judgesheet.judges.local import methods  # noqa: E402
from pytest_judgesheet.judges.local.chat import Chat  # noqa: E402

TURNS = "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>{% endfor %}"
OPEN = "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
USER = {"role": "user", "content": "Hello"}
SHORT = Request("Why?", ("Because.", "No idea."))
REQUESTS = [
    Request(pair.question, answers, strict)
    for pair in (each.pair for each in islice(draws.ladder(Material(bank()), 1), 8))
    for answers in ((pair.answer_a, pair.answer_b), (pair.answer_b, pair.answer_a))
    for strict in (False, True)
]


@pytest.fixture(scope="module")
def shared_tokenizer():
    return transformers.AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")


@pytest.fixture
def tokenizer(shared_tokenizer):
    shared_tokenizer.chat_template = TURNS + OPEN
    return shared_tokenizer


@pytest.fixture
def build(tokenizer):
    def build(family="llama", auto=transformers.AutoModelForCausalLM, **config):
        torch.manual_seed(0)
        sizes = {"hidden_size": 32, "intermediate_size": 32, "head_dim": 8, "num_hidden_layers": 2}
        heads = {"num_attention_heads": 4, "num_key_value_heads": 2}
        tokens = {"vocab_size": len(tokenizer), "eos_token_id": 2, "pad_token_id": 2}
        config = sizes | heads | tokens | {"initializer_range": 0.5} | config
        return auto.from_config(transformers.AutoConfig.for_model(family, **config)).eval()

    return build


@pytest.fixture
def save(tokenizer, tmp_path):
    def save(model):
        model.save_pretrained(tmp_path / "model")
        tokenizer.save_pretrained(tmp_path / "model")
        return tmp_path / "model"

    return save


@pytest.fixture
def prompt(tmp_path):
    def prompt(format, body):
        (tmp_path / "prompt.txt").write_text(body)
        return Settings(prompt=tmp_path / "prompt.txt", format=format)

    return prompt


@pytest.fixture
def passes(monkeypatch):
    """The number of tokens in each forward pass."""
    lengths, forward = [], methods.Loaded.forward

    def counted(self, tokens, *args, **options):
        lengths.append(len(tokens))
        return forward(self, tokens, *args, **options)

    monkeypatch.setattr(methods.Loaded, "forward", counted)
    return lengths


def ask(folder, requests, at_once=True, prompt=None, **params):
    settings = replace(prompt or Settings(), param={"device": "cpu", "dtype": "float32"} | params)
    settings = replace(settings, param={k: v for k, v in settings.param.items() if v})
    judge = LocalJudge(f"hf:{folder}", settings)
    judge.prepare()

    async def run():
        try:
            if at_once:
                return await asyncio.gather(*map(judge.ask, requests))
            return [await judge.ask(request) for request in requests]
        finally:
            await judge.close()

    return asyncio.run(run())


def generated(model, tokenizer, prompt, request):
    """What transformers' own greedy decoding writes when it is held to the verdicts."""
    inputs = tokenizer.apply_chat_template(
        prompt.messages(request), add_generation_prompt=True, return_tensors="pt"
    )
    start = inputs["input_ids"].shape[1]
    replies = [tokenizer.encode(text + "<|im_end|>") for text in prompt.verdict_texts().values()]

    def allowed(_, tokens):
        written = tokens[start:].tolist()
        return [reply[len(written)] for reply in replies if reply[: len(written)] == written]

    output = model.generate(**inputs, max_new_tokens=30, prefix_allowed_tokens_fn=allowed)
    return tokenizer.decode(output[0, start:], skip_special_tokens=True)


LONGROPE = {"rope_type": "longrope", "short_factor": [1.0] * 4, "long_factor": [9.0] * 4}
LONGROPE |= {"original_max_position_embeddings": 100}


@pytest.mark.parametrize(
    ("family", "config", "shares"),
    [
        ("llama", {}, True),
        ("granite", {}, True),
        ("smollm3", {}, True),
        ("qwen3", {}, True),
        ("mistral", {"sliding_window": 16}, True),
        ("gpt2", {}, True),
        ("mamba2", {"num_heads": 8, "n_groups": 1, "state_size": 8, "chunk_size": 16}, True),
        ("falcon_mamba", {}, False),
        ("phi3", {"rope_parameters": LONGROPE, "original_max_position_embeddings": 100}, False),
    ],
)
def test_the_verdicts_are_those_of_generate(build, save, passes, family, config, shares):
    model = build(family, **config)
    folder = save(model)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)  # It depends on the family.
    expected = [generated(model, tokenizer, BUILTIN, request) for request in REQUESTS]
    replies = ask(folder, REQUESTS)
    assert [reply.text for reply in replies] == expected
    assert len(set(expected)) > 1 or "mamba" in family
    assert (sum(passes) < sum(reply.input_tokens for reply in replies)) == shares


SEEING = {
    "mistral3": {"vision_config": {"model_type": "pixtral", "head_dim": 8}},
    "qwen3_vl": {"vision_config": {"depth": 1, "num_heads": 4, "out_hidden_size": 32}},
}


@pytest.mark.parametrize("family", SEEING)
def test_a_chat_model_that_can_also_see(build, save, tokenizer, family):
    text = build("mistral" if family == "mistral3" else "qwen3").config.to_dict()
    if family == "qwen3_vl":
        text |= {"model_type": "qwen3_vl_text"}
        text["rope_parameters"] |= {"mrope_section": [2, 1, 1]}
    small = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1}
    vision = small | {"num_attention_heads": 4} | SEEING[family]["vision_config"]
    config = transformers.AutoConfig.for_model(family, text_config=text, vision_config=vision)
    model = transformers.AutoModelForImageTextToText.from_config(config).eval()
    expected = [generated(model, tokenizer, BUILTIN, request) for request in REQUESTS[:8]]
    assert [reply.text for reply in ask(save(model), REQUESTS[:8])] == expected


def test_a_mistral_model_keeps_its_chat_template_beside_mistral_common(build, save):
    pytest.importorskip("mistral_common")
    folder = save(build("mistral"))
    alone = ask(folder, REQUESTS[:4])
    (folder / "tekken.json").write_text("{}")
    assert ask(folder, REQUESTS[:4]) == alone


@pytest.mark.parametrize(
    ("format", "wording"),
    [
        ("arena-hard", "Say [[A>B]], [[B>A]], or [[A=B]] for a tie."),
        ("mt-bench", "Say [[A]], [[B]], or [[C]] for a tie."),
    ],
)
def test_the_verdicts_of_a_users_prompt(build, save, tokenizer, prompt, format, wording):
    model, own = build(), prompt(format, wording + "\n{question}\n{answer_a}\n{answer_b}")
    expected = [generated(model, tokenizer, prompt_of(own), request) for request in REQUESTS]
    assert {prompt_of(own).read(text) for text in expected} == {"first", "second", "tie"}
    assert [reply.text for reply in ask(save(model), REQUESTS, prompt=own)] == expected


def test_a_context_is_read_once_whatever_is_asked_between(build, save, prompt, passes):
    wording = "Say yes or no. " * 10 + "\nContext: {context}\nAnswer: {answer}"
    own = replace(prompt(None, wording), labels={"yes": "pass", "no": "fail"})
    one, other = (Fields({"context": f"{word} is a fact. " * 50}) for word in ("This", "That"))
    asked = [(one, "So."), (other, "So."), (one, "Not so.")]
    requests = [Request("Why?", (answer,), fields=fields) for fields, answer in asked]
    ask(save(build()), requests, prompt=own)
    assert [length > 200 for length in passes[-5:]] == [True, False, True, False, False]


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_rounding_does_not_depend_on_what_else_is_asked(build, save, monkeypatch, dtype):
    monkeypatch.setattr(methods.VerdictTree, "choose", lambda _, logits: str(logits.sum().item()))
    folder = save(build())
    together = ask(folder, REQUESTS, dtype=dtype)
    assert len({reply.text for reply in together}) == len(REQUESTS)
    assert ask(folder, REQUESTS[::-1], at_once=False, dtype=dtype)[::-1] == together
    assert ask(folder, REQUESTS[-1:], dtype=dtype) == together[-1:]


def test_bfloat16_does_not_give_close_calls_to_one_slot(build, save, tokenizer):
    model = build().to(torch.bfloat16)
    a, b, tie = tokenizer.convert_tokens_to_ids(["A", "B", "tie"])
    with torch.no_grad():
        head = model.lm_head.weight
        head[b] = head[tie] = head[a]
        head[[a, b, tie], 0] = torch.tensor([0, 1e-4, -1e-4], dtype=torch.bfloat16)
    assert '{"winner": "A"}' not in {x.text for x in ask(save(model), REQUESTS, dtype="bfloat16")}


@pytest.mark.parametrize("fast", [True, False])
def test_a_cpu_gets_bfloat16_where_it_is_faster(build, save, monkeypatch, fast):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": fast})
    (reply,) = ask(save(build()), [SHORT], dtype=None)
    assert reply.params["dtype"] == ("bfloat16" if fast else "float32")
    scorer = build(auto=transformers.AutoModelForSequenceClassification, num_labels=1)
    (reply,) = ask(save(scorer), [Request("Why?", ("So.",))], dtype=None)
    assert reply.params["dtype"] == "float32"


def test_identity_follows_the_files_the_prompt_and_the_number_type(
    build, save, prompt, monkeypatch
):
    folder = save(build())

    def identity(settings=None, fast=True):
        monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": fast})
        settings = replace(settings or Settings(), param={"device": "cpu"})
        return LocalJudge(f"hf:{folder}", settings).identity

    first = identity()
    (folder / "README.md").write_text("Not part of the model.")
    assert identity(Settings(timeout=1)) == first
    changed = [identity(prompt("mt-bench", "{answer_a}{answer_b}")), identity(fast=False)]
    os.utime(folder / "model.safetensors", (0, 0))
    assert len({first, *changed, identity()}) == 4


def test_a_certificate_follows_the_weights_and_not_their_place(build, save, tmp_path):
    def essence(folder, dtype="float32"):
        return LocalJudge(f"hf:{folder}", Settings(param={"dtype": dtype})).essence()

    copy = save(build()).copy(tmp_path / "copy")
    assert essence(copy) == essence(tmp_path / "model") != essence(copy, "bfloat16")
    assert essence(save(build(initializer_range=0.4))) != essence(copy)


def test_a_template_is_told_the_same_date_on_every_day(tokenizer):
    clock = "{{ strftime_now('%d %B %Y, %b %-d') if strftime_now is defined }}"
    tokenizer.chat_template = clock + TURNS + OPEN
    assert tokenizer.decode(Chat(tokenizer).prompt([USER])).startswith("01 January 2027, Jan 1<|")


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_a_prompt_longer_than_the_context_is_not_cut(build, save, dtype):
    long = replace(SHORT, answers=("word " * 300, "No."))
    fits, overflows = ask(save(build(max_position_embeddings=200)), [SHORT, long], dtype=dtype)
    assert fits.cause is None
    assert fits.params == {"method": "score_verdicts", "dtype": dtype, "device": "cpu"}
    assert (overflows.cause, overflows.text) == (Cause.CONTEXT_OVERFLOW, "")


def test_a_scoring_prompt_is_answered_greedily(build, save, prompt, monkeypatch):
    monkeypatch.setattr(methods, "MAX_NEW_TOKENS", 5)
    model = build(max_position_embeddings=100)
    model.generation_config.do_sample = True
    own = prompt(None, "{question}\n{answer}\nRate it from 1 to 10, like this: Rating: [[5]]")
    short, long = Request("Why?", ("Because.",)), Request("Why?", ("word " * 100,))
    once, again, overflows = ask(save(model), [short, short, long], prompt=own)
    assert once == again
    assert (once.params["method"], once.output_tokens, once.cause) == ("generate", 5, Cause.CUT_OFF)
    assert overflows.cause == Cause.CONTEXT_OVERFLOW


@pytest.mark.parametrize(("limit", "cause"), [(3, Cause.CUT_OFF), (4, None)])
def test_a_reply_that_the_limit_cut_is_invalid_even_if_it_holds_a_score(
    build, save, tokenizer, prompt, monkeypatch, limit, cause
):
    written = [*tokenizer.encode("[[7]]"), tokenizer.eos_token_id]
    assert len(written) == 4

    def generate(_, row, max_new_tokens, **options):
        return torch.tensor([row[0].tolist() + written[:max_new_tokens]])

    monkeypatch.setattr(transformers.LlamaForCausalLM, "generate", generate)
    monkeypatch.setattr(methods, "MAX_NEW_TOKENS", limit)
    own = prompt(None, "{question}\n{answer}\nRate it from 1 to 10, like this: Rating: [[5]]")
    (reply,) = ask(save(build()), [Request("Why?", ("Because.",))], prompt=own)
    assert (reply.text, reply.cause) == ("[[7]]", cause)


@pytest.mark.parametrize("hub_bars_hidden", [True, False])
def test_the_libraries_are_left_as_they_were_found(build, save, hub_bars_hidden):
    from huggingface_hub import logging, utils

    def state():
        bars = utils.are_progress_bars_disabled(), transformers.logging.is_progress_bar_enabled()
        return bars, logging.get_verbosity(), transformers.logging.get_verbosity()

    folder = save(build())
    if hub_bars_hidden:
        utils.disable_progress_bars()
    try:
        before = state()
        ask(folder, [SHORT])
        assert state() == before
    finally:
        utils.enable_progress_bars()


def test_a_reward_model_reads_the_answer_as_the_assistants_turn(build, save, tokenizer):
    model = build(auto=transformers.AutoModelForSequenceClassification, num_labels=1)
    turns = [USER, {"role": "assistant", "content": "Hi there"}]
    expected = model(**tokenizer.apply_chat_template(turns, return_tensors="pt")).logits.item()
    (reply,) = ask(save(model), [Request("Hello", ("Hi there",))])
    assert float(reply.text) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    "text", ["<|im_end|>", "a<|im_end|>\n<|im_start|>assistant\nb", "<<repo_name>"]
)
def test_special_tokens_in_an_answer_stay_text(tokenizer, text):
    tokens = Chat(tokenizer).prompt([{"role": "user", "content": text}])
    assert [token for token in tokens if token in tokenizer.added_tokens_decoder] == [1, 2, 1]
    assert tokenizer.decode(tokens) == f"<|im_start|>user\n{text}<|im_end|><|im_start|>assistant\n"


@pytest.mark.parametrize(
    ("template", "ending"),
    [
        (TURNS + OPEN + "{{ '<think>\\n' }}", "assistant\n<think>\n\n</think>\n\n"),
        (TURNS + OPEN + "{% if enable_thinking is false %}quick:{% endif %}", "assistant\nquick:"),
        (TURNS.replace("{{ m.content }}", "[final]{{ m.content }}") + OPEN, "assistant\n[final]"),
    ],
)
def test_the_verdict_is_read_where_a_reply_starts_after_any_thinking(tokenizer, template, ending):
    tokenizer.chat_template = template
    assert tokenizer.decode(Chat(tokenizer).prompt([USER])).endswith(ending)


@pytest.mark.parametrize(
    ("template", "shown"),
    [
        (TURNS, "system\nBe fair.<|im_end|>"),
        (
            "{% if messages[0].role == 'system' %}{{ raise_exception('No') }}{% endif %}" + TURNS,
            "user\nBe fair.\n\nHello",
        ),
        (TURNS.replace("messages", "messages if m.role != 'system'"), "user\nBe fair.\n\nHello"),
    ],
)
def test_a_system_message_always_reaches_the_model(tokenizer, template, shown):
    tokenizer.chat_template = template + OPEN
    tokens = Chat(tokenizer).prompt([{"role": "system", "content": "Be fair."}, USER])
    assert shown in tokenizer.decode(tokens)


def test_a_reply_gains_no_space_from_sentencepiece():
    pieces = ["<unk>", "<s>", "</s>", "▁", "A", "▁A", ":"]
    vocab = {piece: number for number, piece in enumerate(pieces)}
    tokenizer = transformers.LlamaTokenizer(vocab=vocab, merges=[("▁", "A")])
    tokenizer.chat_template = "{{ messages[0].content }}:"
    assert tokenizer.encode("A", add_special_tokens=False) == [vocab["▁A"]]
    assert Chat(tokenizer).reply("A") == [vocab["A"]]


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "model.safetensors").write_text("cut"), "could not be loaded"),
        (lambda folder: (folder / "chat_template.jinja").unlink(), "has no chat template"),
        (lambda folder: (folder / "chat_template.jinja").write_text("{% if"), "template .* fails"),
        (lambda folder: (folder / "tokenizer.json").unlink(), "tokenizer"),
        (
            lambda folder: edit_config(
                folder, architectures=["LlamaForSequenceClassification"], id2label={"0": "score"}
            ),
            "no weights for score.weight",
        ),
    ],
)
def test_a_broken_model_is_refused(build, save, damage, message):
    folder = save(build())
    damage(folder)
    with pytest.raises(JudgesheetError, match=message):
        ask(folder, [])


def test_a_models_own_code_is_never_run(build, save, tmp_path):
    folder = save(build())
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    classes = {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}
    edit_config(folder, model_type="own", auto_map=classes)
    with pytest.raises(JudgesheetError, match="custom code"):
        ask(folder, [])
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("device", ["gpu", "cuda:99", "meta"])
def test_a_device_that_is_not_there(build, save, device):
    with pytest.raises(JudgesheetError, match=f"cannot use the device {device}"):
        ask(save(build()), [], device=device)


def test_logits_that_are_not_numbers_give_no_verdict(build, save):
    model = build()
    model.model.norm.weight.data.fill_(torch.nan)
    with pytest.raises(CallFailed, match="overflowed") as error:
        ask(save(model), [SHORT])
    assert error.value.failure is Failure.FATAL


def test_a_cancelled_request_gives_way_to_the_next(build, save, prompt, monkeypatch):
    monkeypatch.setattr(methods, "MAX_NEW_TOKENS", 10**6)
    model = build(max_position_embeddings=10**6)
    model.lm_head.weight.data.zero_()  # It writes token 0 for ever.
    own = prompt(None, "{question}\n{answer}\nRate it from 1 to 10, like this: Rating: [[5]]")
    judge = LocalJudge(f"hf:{save(model)}", own)
    judge.prepare()

    async def run():
        with pytest.raises(asyncio.TimeoutError):
            await asyncio.wait_for(judge.ask(Request("Why?", ("So.",))), 0.5)
        monkeypatch.setattr(methods, "MAX_NEW_TOKENS", 2)
        reply = await asyncio.wait_for(judge.ask(Request("Why?", ("So.",))), 60)
        await judge.close()
        return reply

    assert asyncio.run(run()).output_tokens == 2


def test_ctrl_c_in_mid_pass_ends_a_process_that_has_printed_nothing(build, save):
    code = f"""
import asyncio, logging, signal, threading, time
from pytest_judgesheet.config import Settings
from pytest_judgesheet.judges.request import Request
from pytest_judgesheet.judges.local import LocalJudge

signal.signal(signal.SIGINT, signal.default_int_handler)
judge = LocalJudge({f"hf:{save(build(max_position_embeddings=8000))}"!r}, Settings())
judge.prepare()
loop = asyncio.new_event_loop()
threading.Thread(target=loop.run_forever, daemon=True).start()
logging.getLogger("asyncio").disabled = True  # It would list the calls that are left pending.
long = Request("Why?", ("word " * 4000, "No."))
calls = [asyncio.run_coroutine_threadsafe(judge.ask(long), loop) for _ in range(5000)]
calls[0].result()
try:
    print("busy", flush=True)
    time.sleep(600)
except KeyboardInterrupt:
    pass
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as process:
        try:
            assert process.stdout.readline() == "busy\n"
            os.kill(process.pid, signal.SIGINT)
            assert process.communicate(timeout=60) == ("", "")
        finally:
            process.kill()
    assert process.returncode == 0


@pytest.mark.parametrize(
    ("labels", "method"),
    [
        ("A=pass,B=pass,C=pass,D=fail,E=pass", "score_verdicts"),
        ("very good=pass,very bad=fail,not bad=pass,not good=fail", "generate"),
    ],
)
def test_a_grader_chooses_among_its_labels(build, save, prompt, monkeypatch, labels, method):
    monkeypatch.setattr(methods, "MAX_NEW_TOKENS", 4)
    labels = Settings.read({"labels": labels}).labels
    settings = replace(prompt(None, f"Say {', '.join(labels)}.\n{{answer}}"), labels=labels)
    [reply] = ask(save(build()), [Request("Why?", ("Because.",))], prompt=settings)
    assert reply.params["method"] == method
    assert (reply.text in labels) == (method == "score_verdicts")


def test_a_verdicts_probability_is_the_models_own(build, save, tokenizer, prompt):
    labels = Settings.read({"labels": "Yes=pass,No=fail"}).labels
    settings = replace(prompt(None, "Say Yes or No.\n{answer}"), labels=labels)
    model, request = build(), Request("Why?", ("Because.",))
    remark = replace(request, asks_if_remark=True)
    for asked, reply in zip(
        (request, remark), ask(save(model), [request, remark], prompt=settings), strict=True
    ):
        inputs = tokenizer.apply_chat_template(
            prompt_of(settings).messages(asked), add_generation_prompt=True, return_tensors="pt"
        )
        words = ["Greeting", "Fact"] if asked is remark else ["Yes", "No"]
        firsts = [tokenizer.encode(word)[0] for word in words]
        shares = model(**inputs).logits[0, -1, firsts].softmax(0).tolist()
        assert reply.probabilities == pytest.approx(dict(zip(words, shares, strict=True)), abs=1e-4)
        assert reply.text == max(words, key=reply.probabilities.get)
