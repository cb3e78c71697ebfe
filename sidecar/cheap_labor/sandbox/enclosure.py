"""What a project's sandboxes share on Linux: one network, a proxy out of it, and a layer over the caches."""

import threading
from pathlib import Path

from cheap_labor.process.namespace import Namespace
from cheap_labor.process.relay import Listener
from cheap_labor.sandbox import cache_layer, extra_access, host_proxy
from cheap_labor.sandbox.cache_layer import CacheLayer


class Enclosure:
    """Raises OSError where the system allows us no namespace."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._proxy: Listener | None = None
        self.namespace = Namespace()
        try:
            self.caches = CacheLayer(root, self.namespace)
        except OSError:
            self.namespace.close()
            raise
        threading.Thread(target=cache_layer.forget_unused, daemon=True).start()

    def proxy_port(self) -> int:
        if self._proxy is None:
            self._proxy = host_proxy.start(self.namespace, lambda: extra_access.of(self._root).hosts)
        return self._proxy.port

    def close(self) -> None:
        if self._proxy:
            self._proxy.close()
        self.caches.close()
        self.namespace.close()
