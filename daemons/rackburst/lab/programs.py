"""The outside programs that the lab needs."""

import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from rackburst.errors import RackburstError
from rackburst.units import version_numbers

_JDK = "a JDK, version 25 (Debian 13: apt install openjdk-25-jdk-headless)"
_UTIL_LINUX = "util-linux (Debian: apt install util-linux)"
_KERBEROS = "MIT Kerberos (Debian: apt install krb5-kdc krb5-admin-server krb5-user)"
_COMES_WITH = {
    **dict.fromkeys(("java", "javac", "jar", "keytool"), _JDK),
    **dict.fromkeys(("unshare", "nsenter", "setsid", "mount"), _UTIL_LINUX),
    **dict.fromkeys(("krb5kdc", "kdb5_util", "kadmin.local", "kinit"), _KERBEROS),
    "mvn": "Maven 3.10",
}


def program(name: str) -> str:
    # The KDC's programs are in sbin, which ordinary users seldom have on their PATH.
    found = shutil.which(name) or shutil.which(name, path="/usr/sbin:/sbin")
    if found is None:
        raise RackburstError(
            f"The lab needs `{name}`, which is not on the PATH.", f"Install {_COMES_WITH[name]}."
        )
    return found


def require_java_for(hadoop: str) -> None:
    """Before 3.4.3, Hadoop finds its user through a call that Java 23 refuses."""
    if version_numbers(hadoop) >= (3, 4, 3):
        return
    said = subprocess.run([program("java"), "--version"], capture_output=True, text=True).stdout
    if (java := re.match(r"\S+ (\d+)", said)) and int(java[1]) >= 23:
        raise RackburstError(
            f"Hadoop {hadoop} does not run on Java {java[1]}.",
            "Use Hadoop 3.4.3 or later, or point JAVA_HOME and the PATH at JDK 17.",
        )


def run_program(
    name: str,
    arguments: Sequence[str | Path],
    fix: str,
    environment: Mapping[str, str] | None = None,
    stdin: str = "",
) -> None:
    done = subprocess.run(
        [program(name), *arguments],
        input=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        env=environment,
    )
    if done.returncode:
        raise RackburstError(f"`{name}` failed:\n{done.stdout.strip()[:1500]}", fix)
