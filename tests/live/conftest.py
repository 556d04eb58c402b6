import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from rackburst.errors import RackburstError
from rackburst.lab.cluster import Lab
from rackburst.lab.machine import require_namespaces
from rackburst.lab.programs import program
from rackburst.lab.spec import LabSpec

OLDER_HADOOPS = ["3.3.6", "3.4.3"]


def skip_without(*programs):
    try:
        for name in programs:
            program(name)
    except RackburstError as error:
        pytest.skip(error.cause)


@pytest.fixture(scope="session", autouse=True)
def lab_can_run():
    if sys.platform != "linux":
        pytest.skip("the lab needs Linux")
    skip_without("java", "javac", "mvn", "unshare", "nsenter")
    try:
        require_namespaces()
    except RackburstError as error:
        pytest.skip(f"the lab needs namespaces: {error.cause}")


@contextmanager
def java_for(version):
    """Hadoop 3.3 runs on JDK 17, which is put first on the PATH."""
    with pytest.MonkeyPatch.context() as patch:
        if version.startswith("3.3."):
            found = sorted(Path("/usr/lib/jvm").glob("*17*/bin/javac"))
            if not found:
                pytest.skip("Hadoop 3.3 needs JDK 17 in /usr/lib/jvm")
            patch.setenv("JAVA_HOME", str(found[0].parents[1]))
            patch.setenv("PATH", str(found[0].parent), prepend=":")
        yield


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    """The lab that quick live tests share. Each leaves it as it found it."""
    folder = tmp_path_factory.mktemp("lab")
    # Listings come in pages, as those of a real cluster's large folders do.
    spec = LabSpec(cloud_workers=2, link="48Mbit", settings={"dfs.ls.limit": "3"})
    with Lab.start(folder, spec) as shared:
        shared.start_cloud()
        yield shared
    shutil.rmtree(folder / "disks")
