"""The platforms for which kernels can be linked into a library, from any machine."""

from typing import NamedTuple

# By system. Microsoft's linker needs an import library.
_FILES = {"web": ["{}.wasm"], "windows": ["{}.dll", "{}.lib"], "macos": ["lib{}.dylib"], "linux": ["lib{}.so"]}


class Platform(NamedTuple):
    name: str
    triple: str
    cpu: str
    features: str
    """These three are as LLVM names them."""
    zig_target: str

    @property
    def is_web(self) -> bool:
        return self.triple.startswith("wasm32")

    def files(self, name: str) -> list[str]:
        """Those of a library, with the library itself first."""
        return [file.format(name) for file in _FILES[self.name.partition("-")[0]]]


# Every browser has had these since 2023.
WEB = Platform(
    "web",
    "wasm32-unknown-unknown",
    "mvp",
    "+simd128,+bulk-memory,+sign-ext,+nontrapping-fptoint",
    "wasm32-freestanding",
)
# A game has to run on its players' CPUs, so these need only SSE4.2, or any 64-bit ARM.
NATIVE = {
    platform.name: platform
    for platform in (
        Platform("windows-x86_64", "x86_64-w64-windows-gnu", "x86-64-v2", "", "x86_64-windows-gnu"),
        Platform("windows-arm64", "aarch64-w64-windows-gnu", "generic", "", "aarch64-windows-gnu"),
        Platform("macos-x86_64", "x86_64-apple-macosx11.0", "x86-64-v2", "", "x86_64-macos.11.0"),
        Platform("macos-arm64", "arm64-apple-macosx11.0", "apple-m1", "", "aarch64-macos.11.0"),
        Platform("linux-x86_64", "x86_64-unknown-linux-gnu", "x86-64-v2", "", "x86_64-linux-gnu.2.17"),
        Platform("linux-arm64", "aarch64-unknown-linux-gnu", "generic", "", "aarch64-linux-gnu.2.17"),
    )
}
