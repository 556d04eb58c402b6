"""What HTTP cannot ask for, through the `hdfs` command where this host has one."""

import subprocess

from rackburst.hadoop.namenode import DataNode
from rackburst.hadoop.settings import HadoopSettings


def request_block_report(settings: HadoopSettings, node: DataNode) -> bool:
    """False without the command, or without the superuser's rights."""
    port = settings.get_trimmed("dfs.datanode.ipc.address", "9867").rpartition(":")[2]
    command = ["hdfs", "dfsadmin", "-triggerBlockReport", f"{node.ip}:{port}"]
    try:
        subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=30, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return False
    return True
