"""The transport, against a real llama-server.

Its model knows nothing: it only likes some characters more than others. So all that makes its
answer a verdict is the server's reading of our schema.
"""

import gguf
import numpy as np
import pytest

from tests.support.needs import program
from tests.support.programs import Server, free_port, get_json
from tests.support.servers import eventually, proxy

LIKED = '"],}{:-1'  # the most liked first: strings and lists end at once, and a number is -1
WIDTH = 32


class LlamaServer(Server):
    def check_ready(self):
        get_json(f"{self.url}/health")


def write_model(path):
    tokens = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256))]
    liking = np.zeros((len(tokens), WIDTH), np.float32)
    liking[2] = 2 * len(LIKED)
    for rank, character in enumerate(reversed(LIKED), 1):
        liking[3 + ord(character)] = rank
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(8192)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(WIDTH)
    writer.add_block_count(1)
    writer.add_head_count(1)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_tokenizer_model("llama")
    writer.add_add_space_prefix(False)
    writer.add_token_list(tokens)
    kinds = gguf.TokenType
    writer.add_token_types([kinds.UNKNOWN, kinds.CONTROL, kinds.CONTROL, *[kinds.BYTE] * 256])
    writer.add_tensor("token_embd.weight", np.ones_like(liking))
    writer.add_tensor("output.weight", liking)
    for name in "output_norm", "blk.0.attn_norm", "blk.0.ffn_norm":
        writer.add_tensor(f"{name}.weight", np.ones(WIDTH, np.float32))
    for name in "attn_q attn_k attn_v attn_output ffn_gate ffn_up ffn_down".split():
        writer.add_tensor(f"blk.0.{name}.weight", np.zeros((WIDTH, WIDTH), np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    home, port = tmp_path_factory.mktemp("llama"), free_port()
    write_model(home / "model.gguf")
    command = [program("llama-server"), "-m", "model.gguf", "--port", port, "--api-key", "sk-1"]
    command += ["--host", "127.0.0.1", "--threads", 1, "--temp", 0, "--chat-template", "chatml"]
    with LlamaServer(command, port, f"http://127.0.0.1:{port}", home) as server:
        yield server


@pytest.mark.parametrize(("key", "result"), [("sk-1", "ok"), ("sk-2", "error")])
def test_the_server_takes_our_request_and_we_take_its_answer(llama, key, result):
    flags = "--no-proxy", "--judge", f"{llama.url}/v1", "--judge-model", "any"
    with proxy(*flags, KAOIRO_JUDGE__API_KEY=key) as served:
        for role, text in ("user", "返品できますか"), ("agent", "はい、できます。"):
            served.api("/api/turns", {"conversation": "c", "text": text, "role": role})
        eventually(lambda: served.metric("kaoiro_judgements_total"), 90)
        assert served.metric("kaoiro_judgements_total", result=result) == 1, served.log
        if result == "ok":
            assert served.metric("kaoiro_judge_alarms_total", kind="drift") == 1
            assert served.metric("kaoiro_judge_tokens_total") > 1000
        else:
            eventually(lambda: "KAOIRO_JUDGE__API_KEY" in served.log)
