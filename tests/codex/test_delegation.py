"""`implement`, `deep_explore` and `codex_reply` over the bridge, with the real Codex."""

import os
import re
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from cheap_labor.codex.jobs import prompts
from cheap_labor.demo.fake_model import ModelReply, patch, say, shell
from tests.support.codex import DONE, ended, envelope, implement, processes_in, running_job, update
from tests.support.doors import Bridge, cli, eventually, sidecar_pid
from tests.support.repos import CORE, FORMAT, SCHEMA

ALONE = envelope(update(CORE, "rate = 1", "rate = 2"))
PARTNERS = envelope(update(SCHEMA, "fields = 1", "fields = 2"), update(FORMAT, "width = 1", "width = 2"))
FOREVER = "touch began; trap '' TERM; while :; do date +%N > ticks; sleep 0.05; done"


def test_the_guard_watches_a_job_with_nothing_installed_and_nothing_configured(bridge, codex, guarded):
    config = codex.config.read_bytes()
    codex.model.script(
        patch(ALONE), patch(PARTNERS), patch(ALONE), say(f"Raised the rate.\n\n**{prompts.COMPLETE}**")
    )
    answer = implement(bridge, verify=["grep", "-q", "2", CORE])
    assert "rounding broke billing" in codex.model.requests[1].latest
    assert answer.line("state") == "done"
    assert (answer.line("guard"), answer.line("verify"), answer.line("tokens")) == ("warn", "passed", "480")
    assert "Raised the rate." in answer.text and "-rate = 1\n+rate = 2" in answer.text
    assert codex.config.read_bytes() == config
    assert guarded.git("status", "--porcelain").split()[1::2] == [CORE, FORMAT, SCHEMA]
    assert not processes_in(guarded.root)


def test_the_diff_has_codexs_changes_only_even_those_made_by_a_shell(bridge, codex, guarded):
    guarded.write(
        {"README.md": "# Shop\nthe user's line\n" + "\n" * 9 + "end\n", "users.txt": "the user's file\n"}
    )
    codex.model.script(shell("echo generated > made.txt; echo appended >> README.md"), DONE)
    answer = implement(bridge)
    assert re.findall(r"^[+-]\w.*", answer.text, re.MULTILINE) == ["+appended", "+generated"]
    assert "2 files changed: README.md, made.txt" in answer.text
    bridge.rollback(id=answer.line("checkpoint"))
    assert "the user's line" in guarded.read("README.md") and not (guarded.root / "made.txt").exists()


def test_a_denied_change_is_incomplete_whatever_codex_says(bridge, codex):
    codex.model.script(shell(f"sed -i s/1/2/ {CORE}"), DONE, DONE)
    answer = implement(bridge)
    assert SCHEMA in codex.model.requests[2].latest
    assert (answer.line("state"), answer.line("guard")) == ("incomplete", "deny")


def test_only_the_failure_of_verify_goes_back(bridge, codex):
    check = "grep -q right answer || { echo 'expected right'; echo API_TOKEN=s3cr3tvalue123456; exit 1; }"
    codex.model.script(shell("echo wrong > answer"), DONE, shell("echo right > answer"), DONE)
    assert implement(bridge, verify=["sh", "-c", check]).line("state") == "done"
    assert "exit code: 1\nexpected right" in codex.model.requests[2].latest
    assert "s3cr3t" not in codex.model.requests[3].text


@pytest.mark.parametrize(
    ("steps", "verify", "reason"),
    [
        ([say("I can't say IMPLEMENTATION COMPLETE yet.")], None, "last turn changed nothing"),
        ([shell("touch a"), DONE, DONE], ["false"], "last turn changed nothing"),
        ([shell("touch a"), say("Half."), shell("touch b"), say("More.")], None, "after 2 turns"),
        ([shell("touch a"), say("IMPLEMENTATION BLOCKED: no schema")], None, "blocked"),
        ([shell("touch a"), DONE], ["cat", "site.p12"], "grant --secret site.p12"),
        ([shell("touch a"), DONE], ["/opt/no-such-program"], "can't be started"),
    ],
)
def test_codex_stops_when_another_turn_would_be_wasted(bridge, codex, guarded, steps, verify, reason):
    guarded.write({"site.p12": "\0"})
    codex.model.script(*steps)
    answer = implement(bridge, verify=verify, max_turns=2)
    assert answer.line("state") == "incomplete" and reason in answer.text
    assert len(codex.model.requests) == len(steps)


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("IMPLEMENTATION COMPLETE", True),
        ("Tests pass. IMPLEMENTATION COMPLETE.", True),
        ("## IMPLEMENTATION COMPLETE\r\n- a.py", True),
        ("**Status:** IMPLEMENTATION COMPLETE", True),
        ("IMPLEMENTATION COMPLETE. Tests pass.", True),
        ("Status: not IMPLEMENTATION COMPLETE", False),
        ("NOT IMPLEMENTATION COMPLETE", False),
        ("I will write `IMPLEMENTATION COMPLETE`", False),
        ("IMPLEMENTATION COMPLETE is not true yet", False),
    ],
)
def test_the_marker_counts_only_as_a_statement(message, expected):
    assert prompts.says(prompts.COMPLETE, message) is expected


def test_the_first_prompt_has_the_plan_its_files_and_their_history_masked(bridge, codex, guarded, home):
    (home / "outside").write_text("private words")
    (guarded.root / "link.txt").symlink_to(home / "outside")
    files = {
        "settings.py": 'DB_PASSWORD = "hunter2hunter2"\n',
        ".env": "private words\n",
        "big.py": "#\n" * 50_000,
    }
    guarded.commit(files | {"AGENTS.md": "Use tabs.\n"})
    bridge.plan_write(file="PLAN.md", content=f"Double the rate in `{CORE}`. See big.py, .env and link.txt.")
    codex.model.script(DONE)
    implement(bridge, task="Follow the plan, minding settings.py.")
    request = codex.model.requests[0]
    for expected in (
        "Double the rate",
        "rate = 1",
        "rounding broke billing",
        SCHEMA,
        'PASSWORD = "[REDACTED]"',
    ):
        assert expected in request.latest
    assert "Use tabs." in request.text
    assert "private words" not in request.text and "hunter2" not in request.text
    assert len(request.latest) < 4000


def test_codexs_text_and_the_diff_are_masked_in_the_reply(bridge, codex):
    codex.model.script(
        shell("echo DB_PASSWORD=hunter2hunter2 > conf"),
        say(f"Set DB_PASSWORD=hunter2hunter2\n{prompts.COMPLETE}"),
    )
    answer = implement(bridge)
    assert answer.text.count("DB_PASSWORD=[REDACTED]") == 2
    assert "hunter2" not in answer.text + cli("jobs", answer.line("job")).stdout


def test_a_long_diff_says_how_to_get_the_rest(bridge, codex):
    codex.model.script(shell("seq 50000 > numbers"), DONE)
    answer = implement(bridge)
    assert answer.text.endswith(f'git_diff(since="{answer.line("checkpoint")}"), with `path` or `offset`]')


def test_exploring_reads_but_changes_nothing(bridge, codex, guarded):
    steps = shell(f"cat {CORE}; touch x"), patch(envelope("*** Add File: y\n+1\n")), say("The rate is 1.")
    codex.model.script(*steps, shell("touch z"), say("Still 1."))
    answer = ended(bridge, bridge.deep_explore(question="What is the rate?", path="src"))
    assert answer.line("state") == "done" and answer.text.endswith("The rate is 1.")
    assert "rate = 1" in codex.model.requests[1].latest
    assert ended(bridge, bridge.codex_reply(job=answer.line("job"), prompt="Sure?")).text.endswith("Still 1.")
    assert guarded.git("status", "--porcelain") == ""


def test_a_reply_steers_a_running_job(bridge, codex, guarded):
    codex.model.script(shell("touch began; until [ -e go ]; do sleep 0.05; done"), DONE, DONE)
    with ThreadPoolExecutor() as pool:
        first = pool.submit(implement, bridge)
        eventually((guarded.root / "began").exists)
        job = running_job()
        second = pool.submit(bridge.codex_reply, job=job, prompt="Use euros instead.")
        eventually(lambda: "Told Codex" in cli("jobs", job).stdout)
        guarded.write({"go": ""})
        assert first.result().line("state") == ended(bridge, second.result()).line("state") == "done"
    assert "Use euros instead." in codex.model.requests[-1].text


def test_a_reply_during_verify_gets_a_turn_of_its_own(bridge, codex, guarded):
    codex.model.script(DONE, DONE)
    with ThreadPoolExecutor() as pool:
        first = pool.submit(
            implement, bridge, verify=["sh", "-c", "touch began; until [ -e go ]; do sleep 0.05; done"]
        )
        eventually((guarded.root / "began").exists)
        job = running_job()
        pool.submit(bridge.codex_reply, job=job, prompt="Use euros instead.")
        eventually(lambda: "Told Codex" in cli("jobs", job).stdout)
        guarded.write({"go": ""})
        assert first.result().line("state") == "done"
    assert "Use euros instead." in codex.model.requests[1].latest


def test_a_reply_stays_within_its_project_and_its_kind(bridge, codex, repo):
    codex.model.script(DONE)
    job = implement(bridge).line("job")
    assert "no job" in Bridge.armed(repo.root).refused("codex_reply", job=job, prompt="More")
    command = bridge.run_command(command="true", access="write").line("job")
    assert "not Codex's" in bridge.refused("codex_reply", job=command, prompt="More")


def test_one_job_writes_in_a_project_and_cancelling_ends_its_commands(bridge, codex, guarded, repo):
    checkpoint, other = bridge.checkpoint().line("checkpoint"), Bridge.armed(repo.root)
    codex.model.script(shell(FOREVER, yield_time_ms=30_000), shell("touch elsewhere"), DONE)
    with ThreadPoolExecutor() as pool:
        call = pool.submit(implement, bridge)
        eventually((guarded.root / "ticks").exists)
        job = running_job()
        for refusal in (
            bridge.refused("write_file", path="new.txt", content="x"),
            bridge.refused("rollback", id=checkpoint),
            bridge.refused("implement", task="Another task"),
        ):
            assert f"Job {job} is writing" in refusal
        assert "exit code: 0" in bridge.run_command(command="true").text
        assert implement(other).line("state") == "done" and (repo.root / "elsewhere").exists()
        cancelled = bridge.job_cancel(job=job)
        assert cancelled.line("state") == call.result().line("state") == "cancelled"
    assert "began" in cancelled.text and cancelled.line("tokens") == "120"
    assert not processes_in(guarded.root)
    bridge.write_file(path="new.txt", content="x")


def test_a_job_is_lost_with_the_sidecar_and_can_be_resumed_still_guarded(bridge, codex, guarded):
    codex.model.script(shell(FOREVER, yield_time_ms=30_000))
    with ThreadPoolExecutor() as pool:
        pool.submit(implement, bridge, task="Remember the marmalade.", verify=["test", "-e", "finished"])
        eventually((guarded.root / "ticks").exists)
        job = running_job()
        os.kill(sidecar_pid(), signal.SIGKILL)
    eventually(lambda: not processes_in(guarded.root))
    assert "lost" in cli("jobs").stdout
    assert bridge.job_wait(job=job).line("state") == "lost"

    codex.model.script(patch(ALONE), patch(envelope("*** Add File: finished\n+yes\n")), DONE)
    answer = ended(bridge, bridge.codex_reply(job=job, prompt="Go on."))
    assert (answer.line("job"), answer.line("state"), answer.line("verify")) == (job, "done", "passed")
    assert "Remember the marmalade." in codex.model.requests[1].text
    assert "rounding broke billing" in codex.model.requests[2].latest
    assert guarded.read(CORE) == "rate = 1\n"
    assert "3 files changed: began, finished, ticks" in answer.text


def test_a_job_outlasts_the_limit_on_a_call(bridge, codex):
    release = threading.Event()

    def after_release(_):
        release.wait(150)
        return DONE

    codex.model.script(shell("echo first step"), after_release)
    try:
        first = bridge.implement(task="Take your time.")
        assert first.line("state") == "running" and "Running echo first step" in first.text
        threading.Timer(15, release.set).start()
        last = Bridge(bridge.token).job_wait(job=first.line("job"))
    finally:
        release.set()
    assert last.line("state") == "done" and "first step" not in last.text


def test_a_verify_that_could_prove_nothing_is_refused_before_anything_is_spent(bridge, codex):
    assert '["sh", "-c", line]' in bridge.refused("implement", task="A.", verify=["true", "&&", "false"])
    assert "needs a shell" in bridge.refused("implement", task="A.", verify=["cd", "src"])
    misspelt = implement(bridge, verify=["pytets"])
    assert misspelt.line("state") == "failed" and "There is no pytets" in misspelt.text
    assert "Start a new job" in bridge.refused("codex_reply", job=misspelt.line("job"), prompt="Go on.")
    assert not codex.model.requests


def test_an_edit_between_runs_isnt_held_against_the_job(bridge, codex, guarded):
    codex.model.script(shell("touch a"), DONE, shell("touch b"), DONE)
    first = implement(bridge)
    guarded.write({CORE: "the user's\n"})
    second = ended(bridge, bridge.codex_reply(job=first.line("job"), prompt="More."))
    assert second.line("state") == "done" and "1 file changed: b" in second.text
    assert f'git_diff(since="{first.line("checkpoint")}")' in second.text


def test_a_denied_change_of_an_earlier_run_still_counts(bridge, codex):
    codex.model.script(shell(f"echo x >> {CORE}"), DONE, DONE, shell("touch b"), DONE, DONE)
    second = ended(bridge, bridge.codex_reply(job=implement(bridge).line("job"), prompt="More."))
    assert (second.line("state"), second.line("guard")) == ("incomplete", "deny")
    assert f'rollback(id="{second.line("checkpoint")}")' in second.text


def test_a_script_of_the_project_that_cant_be_started_goes_back_to_codex(bridge, codex):
    codex.model.script(shell("echo '#!/bin/sh' > check"), DONE, shell("chmod +x check"), DONE)
    assert implement(bridge, verify=["./check"]).line("state") == "done"
    assert "./check can't be started: Permission denied" in codex.model.requests[2].latest


def test_a_verify_that_was_cut_short_isnt_called_failed(bridge, codex, guarded):
    codex.model.script(DONE)
    with ThreadPoolExecutor() as pool:
        pool.submit(implement, bridge, verify=["sh", "-c", FOREVER])
        eventually((guarded.root / "began").exists)
        assert bridge.job_cancel(job=running_job()).line("verify") == "stopped"


def test_the_diff_in_a_jobs_reply_counts_as_seen_for_a_review(bridge, codex, guarded):
    codex.model.script(shell("echo 1 > a; echo 2 > b; rm README.md; seq 50000 > too-long"), DONE)
    job = implement(bridge).line("job")
    assert bridge.review_record(verdict="PASS").text.startswith("Changed, but not shown to you: too-long.")

    guarded.write({"b": "edited after the job\n"})
    another_chat = Bridge.armed(guarded.root)
    another_chat.job_wait(job=job)
    assert "Changed since you saw them: b." in another_chat.review_record(verdict="PASS").text


def test_an_answer_given_in_parts_is_reported_whole(bridge, codex):
    def part(text, phase):
        return ModelReply(say(text).item | {"phase": phase}, ends_turn=phase == "final_answer")

    codex.model.script(
        part("Let me look.", "commentary"),
        part("The rate is 1.", "partial_answer"),
        part("That is all.", "final_answer"),
    )
    answer = ended(bridge, bridge.deep_explore(question="What is the rate?"))
    assert answer.text.endswith("\nThe rate is 1.\n\nThat is all.") and "Let me look" not in answer.text


def test_the_users_own_instructions_reach_codex_under_any_name(bridge, codex, guarded):
    (codex.home / "AGENTS.md").write_text("Write tersely.\n")
    codex.config.write_text('project_doc_fallback_filenames = ["TEAM.md"]\n' + codex.config.read_text())
    codex.model.script(DONE, DONE)
    implement(bridge)
    guarded.write({"TEAM.md": "Use tabs.\n"})
    implement(bridge, task="Again.")
    assert "Write tersely." in codex.model.requests[0].text and "Use tabs." in codex.model.requests[1].text
