"""Where the daemons' web servers are, according to Hadoop's settings."""

import posixpath
import re

from rackburst.errors import RackburstError
from rackburst.hadoop.settings import HadoopSettings

_ADDRESS = re.compile(r"(\[[^\]]*\]|[^:/]*)(?::(\d{1,5}))?")
_URI = re.compile(r"([a-zA-Z][a-zA-Z0-9+.-]*):(?://([^/]*))?(/.*)?", re.DOTALL)
_ANY_HOST = {"", "0.0.0.0", "[::]"}


def _host_and_port(address: str) -> tuple[str, str]:
    if not (match := _ADDRESS.fullmatch(address)):
        raise RackburstError(
            f"{address!r} is not an address.", "Write it as host:port, in Hadoop's settings too."
        )
    return match[1].lower(), match[2] or ""


def _url(scheme: str, address: str | None, known_host: str, default_port: int) -> str:
    """A daemon that listens on every address is reached by the host that it is known by."""
    host, port = _host_and_port(address or "")
    host = next((name for name in (host, known_host) if name not in _ANY_HOST), "localhost")
    return f"{scheme}://{host}:{port or default_port}"


def _scheme(settings: HadoopSettings, key: str) -> str:
    return "https" if "HTTPS" in settings.get(key, "").upper() else "http"


def split_uri(text: str) -> tuple[str, str, str]:
    """Scheme, authority and path. As in Hadoop, `%`, `?` and `#` are ordinary characters."""
    match = _URI.fullmatch(text)
    return (match[1].lower(), match[2] or "", match[3] or "/") if match else ("", "", text)


def name_services(settings: HadoopSettings) -> list[str]:
    """This cluster's name services, the default first. One without a name goes by host:port."""
    own = settings.get_list("dfs.internal.nameservices") or settings.get_list("dfs.nameservices")
    scheme, authority, _ = split_uri(settings.get_trimmed("fs.defaultFS", "file:///"))
    if scheme == "hdfs" and authority:
        own.insert(0, _named_service(settings, authority) or authority)
    elif scheme in ("webhdfs", "swebhdfs"):
        own.insert(0, _named_service(settings, authority) or f"{scheme}://{authority}")
    elif not own and (address := settings.get_trimmed("dfs.namenode.rpc-address")):
        own = [address]
    if not own:
        raise RackburstError(
            "Hadoop's settings name no HDFS: fs.defaultFS is not an hdfs:// address.",
            "Set HADOOP_CONF_DIR to the cluster's own settings.",
        )
    return list(dict.fromkeys(own))


def _suffixes(settings: HadoopSettings, service: str) -> list[str]:
    namenodes = settings.get_list(f"dfs.ha.namenodes.{service}")
    return [f".{service}.{namenode}" for namenode in namenodes] or [f".{service}"]


def _same_daemon(first: str, second: str) -> bool:
    (host, port), (other_host, other_port) = _host_and_port(first), _host_and_port(second)
    return host == other_host and (port or "8020") == (other_port or "8020")


def _named_service(settings: HadoopSettings, authority: str) -> str | None:
    for service in settings.get_list("dfs.nameservices"):
        keys = (f"dfs.namenode.rpc-address{suffix}" for suffix in _suffixes(settings, service))
        addresses = filter(None, map(settings.get_trimmed, keys))
        if authority == service or any(_same_daemon(authority, one) for one in addresses):
            return service
    return None


def namenode_urls(settings: HadoopSettings, service: str) -> list[str]:
    if "://" in service:
        scheme, authority, _ = split_uri(service)
        secure = scheme == "swebhdfs"
        return [_url("https" if secure else "http", authority, "", 9871 if secure else 9870)]
    scheme = _scheme(settings, "dfs.http.policy")
    urls = []
    for suffix in _suffixes(settings, service):
        key = f"dfs.namenode.{scheme}-address"
        address = settings.get_trimmed(key + suffix) or settings.get_trimmed(key)
        rpc_host, _ = _host_and_port(
            settings.get_trimmed(f"dfs.namenode.rpc-address{suffix}", service)
        )
        urls.append(_url(scheme, address, rpc_host, 9871 if scheme == "https" else 9870))
    return urls


def locate(settings: HadoopSettings, text: str) -> tuple[str, str]:
    """The name service and path that a user means. A relative path stays relative."""
    scheme, authority, path = split_uri(text)
    default_scheme, default_authority, _ = split_uri(settings.get_trimmed("fs.defaultFS", ""))
    if scheme == "viewfs" or (not scheme and default_scheme == "viewfs"):
        table = authority or default_authority or "default"
        scheme, authority, path = split_uri(_through_mount(settings, table, path))
    if scheme in ("webhdfs", "swebhdfs") and authority:
        return _named_service(settings, authority) or f"{scheme}://{authority}", path
    if scheme not in ("", "hdfs"):
        raise RackburstError(f"{text!r} is not in HDFS.", "Give a path such as /data/input.")
    services = name_services(settings)
    if not authority or _same_daemon(authority, split_uri(services[0])[1] or services[0]):
        return services[0], path
    if service := _named_service(settings, authority):
        return service, path
    raise RackburstError(
        f"Hadoop's settings do not describe the file system {authority!r}.",
        f"Use one of {', '.join(services)}, or point HADOOP_CONF_DIR at that cluster's settings.",
    )


def _through_mount(settings: HadoopSettings, table: str, path: str) -> str:
    prefix = f"fs.viewfs.mounttable.{table}."
    path = posixpath.normpath(path)
    mount = path
    while mount.startswith("/") and mount.strip("/"):
        if target := settings.get_trimmed(f"{prefix}link.{mount}"):
            return target.rstrip("/") + path.removeprefix(mount)
        mount = posixpath.dirname(mount)
    if (fallback := settings.get_trimmed(f"{prefix}linkFallback")) and path.startswith("/"):
        return fallback.rstrip("/") + path
    raise RackburstError(
        f"{path!r} is under no mount point of viewfs://{table}.",
        "Give it in full, as hdfs://NAMESERVICE/path.",
    )


def resourcemanager_urls(settings: HadoopSettings) -> list[str]:
    prefix = "yarn.resourcemanager."
    secure = _scheme(settings, "yarn.http.policy") == "https"
    ids = (
        settings.get_list(f"{prefix}ha.rm-ids") if settings.get_bool(f"{prefix}ha.enabled") else []
    )
    urls = []
    for suffix in [f".{one}" for one in ids] or [""]:
        address = settings.get_trimmed(f"{prefix}webapp{'.https' * secure}.address{suffix}")
        known = settings.get_trimmed(f"{prefix}hostname{suffix}") or settings.get_trimmed(
            f"{prefix}address{suffix}", ""
        )
        if address or known:
            scheme, port = ("https", 8090) if secure else ("http", 8088)
            urls.append(_url(scheme, address, _host_and_port(known)[0], port))
    if not urls:
        raise RackburstError(
            "Hadoop's settings name no ResourceManager.",
            "Put the cluster's yarn-site.xml in HADOOP_CONF_DIR.",
        )
    return urls


def history_server_url(settings: HadoopSettings) -> str:
    prefix = "mapreduce.jobhistory."
    secure = _scheme(settings, f"{prefix}http.policy") == "https"
    address = settings.get_trimmed(f"{prefix}webapp{'.https' * secure}.address")
    known = settings.get_trimmed(f"{prefix}address", "")
    if not address and not known:
        raise RackburstError(
            "Hadoop's settings name no history server.",
            f"Set {prefix}webapp.address in mapred-site.xml.",
        )
    scheme, port = ("https", 19890) if secure else ("http", 19888)
    return _url(scheme, address, _host_and_port(known)[0], port)
