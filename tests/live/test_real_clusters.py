"""Staging on clusters that fail over, that are secured, and of other versions."""

import os
import signal

import pytest

from rackburst.lab.cluster import Lab
from rackburst.lab.spec import LabSpec
from tests.live.conftest import OLDER_HADOOPS, java_for, skip_without
from tests.live.staging_tools import (
    MIB,
    in_cloud,
    look,
    put,
    python,
    rackburst,
    refusal,
    script,
    stage_half_and_release,
    until,
)

pytestmark = pytest.mark.slow


def small_lab(folder, **options):
    return Lab.start(folder / "lab", LabSpec(**{"cloud_workers": 1, "yarn": False} | options))


def active_host(lab, client):
    code = f"client = {client}; client.settings(); print(json.dumps(client.service._active))"
    return python(lab, code).split("//")[1].partition(":")[0]


@pytest.mark.parametrize("version", OLDER_HADOOPS)
def test_other_versions(tmp_path, version):
    with java_for(version), small_lab(tmp_path, hadoop=version) as lab:
        lab.start_cloud()
        stage_half_and_release(lab)


def test_active_namenode_killed_while_staging(tmp_path):
    with small_lab(tmp_path, ha=True, link="8Mbit") as lab:
        lab.start_cloud()
        before = put(lab, "/data", {f"part-{n}": 2 * MIB for n in range(8)})
        active, start = active_host(lab, "hdfs.namenode"), lab.link_bytes().to_cloud
        with lab.popen(["rackburst", "stage", "/data", "--share", "0.5", "--wait"]) as stage:
            until(lambda: lab.link_bytes().to_cloud - start, lambda sent: sent > MIB)
            lab.kill_daemon(active, "namenode")
            assert stage.poll() is None
            assert stage.wait(150) == 0, stage.stderr.read()
        assert active_host(lab, "hdfs.namenode") != active
        assert in_cloud(look(lab, "/data")) == {f"part-{n}" for n in range(4, 8)}
        assert rackburst(lab, "status", "hdfs://lab/data")["datasets"][0]["cloud_blocks"] == 4

        assert rackburst(lab, "release")["notes"] == []
        assert look(lab, "/data") == before

        # Without the `hdfs` command, nothing can ask for the reports that HDFS now awaits.
        rackburst(lab, "stage", "/data/part-0", "--wait")
        standby, active = active, active_host(lab, "hdfs.namenode")
        lab.start_daemon(standby, "namenode")
        safe_mode = ["hdfs", "dfsadmin", "-fs", f"hdfs://{standby}:8020", "-safemode", "get"]
        until(lambda: lab.run(safe_mode).stdout, lambda said: "OFF" in said)
        # `dfsadmin -report` fails on a standby of Hadoop 3.5.0.
        state = f"http://{standby}:9870/jmx?get=Hadoop:service=NameNode,name=FSNamesystemState"
        live = "from urllib.request import urlopen; tell(json.load(urlopen(given))['beans'][0])"
        url = f"{state}::NumLiveDataNodes"
        until(lambda: python(lab, live, url), lambda bean: bean["NumLiveDataNodes"] == 4)
        lab.kill_daemon(active, "namenode")
        (lab.folder.bin / "hdfs").write_text("#!/bin/sh\nexit 127\n")
        report = rackburst(lab, "release")
        assert [note["check"] for note in report["notes"]] == ["unreported"]
        assert look(lab, "/data")["part-0"] == before["part-0"] | {"cloud": [1]}


def test_resourcemanager_fails_over_between_two_calls(tmp_path):
    with small_lab(tmp_path, ha=True, yarn=True, workers=1, cloud_workers=0) as lab:
        active = active_host(lab, "cluster.resourcemanager")
        watch = script(
            """
            import signal
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
            manager = cluster.resourcemanager
            print([(node.host, node.rack) for node in manager.nodes()], flush=True)
            signal.sigwait([signal.SIGUSR1])
            print(manager.info()["haState"], manager.scheduler()["queueName"])
            """
        )
        with lab.popen(watch) as process:
            assert process.stdout.readline() == "[('worker1', '/on/a')]\n", process.stderr.read()
            lab.kill_daemon(active, "resourcemanager")
            os.killpg(process.pid, signal.SIGUSR1)
            assert process.communicate(timeout=120) == ("ACTIVE root\n", "")
        assert active_host(lab, "cluster.resourcemanager") != active


def test_kerberos_and_tls(tmp_path):
    pytest.importorskip("gssapi")
    skip_without("krb5kdc", "kinit")
    with small_lab(tmp_path, kerberos=True, tls=True) as lab:
        lab.start_cloud()
        stage_half_and_release(lab)

        sites = lab.folder.config.read_text()
        no_ticket = {"KRB5CCNAME": f"FILE:{tmp_path}/no-ticket"}
        assert "kinit" in refusal(lab, "status", "/", env=no_ticket)
        (tmp_path / "no-ca.toml").write_text(sites.partition("[tls]")[0])
        assert "ca_file" in refusal(lab, "status", "/", "--config", tmp_path / "no-ca.toml")

        # An ordinary user with a keytab needs only her files and the journal's folder.
        (tmp_path / "alice.toml").write_text(
            f'{sites}\n[kerberos]\nprincipal = "alice@LAB.TEST"\n'
            f'keytab = "{lab.folder.secrets}/alice.keytab"\n'
        )
        alice = no_ticket | {"RACKBURST_CONFIG": str(tmp_path / "alice.toml")}
        before = put(lab, "/hers", {"part-0": MIB})
        lab.run(["hdfs", "dfs", "-chown", "-R", "alice", "/hers"])
        assert "-chown" in refusal(lab, "stage", "/hers", env=alice)
        lab.run(["hdfs", "dfs", "-chown", "alice", "/rackburst"])
        rackburst(lab, "stage", "/hers", "--wait", env=alice)
        assert in_cloud(look(lab, "/hers")) == {"part-0"}
        rackburst(lab, "release", env=alice)
        assert look(lab, "/hers") == before
        assert not (tmp_path / "no-ticket").exists()

        (tmp_path / "short.conf").write_text("[libdefaults]\nticket_lifetime = 4s\n")
        lifetimes = python(
            lab,
            """
            import time
            os.environ["KRB5_CONFIG"] = given + ":" + os.environ["KRB5_CONFIG"]
            import gssapi
            lifetimes = []
            for pause in (6, 0):
                assert Cluster.from_environment(config).hdfs().files.home() == "/user/alice"
                store = {"ccache": "MEMORY:rackburst-alice@LAB.TEST"}
                lifetimes.append(gssapi.Credentials(usage="initiate", store=store).lifetime)
                time.sleep(pause)
            print(json.dumps(lifetimes))
            """,
            str(tmp_path / "short.conf"),
            env=alice,
        )
        assert all(0 < seconds <= 4 for seconds in lifetimes), lifetimes
