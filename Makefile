# make demo       generates the library for 2^506-45, builds it and runs its self-test
# make test       the linters and the tests that CI runs
# make test-all   the exhaustive tests too
# make test-cross the tests of Windows, macOS, other processors, Go and Rust, whose toolchains are large
# make compare    times generated code beside other libraries; ARGS='--only x25519' goes to `ecgen compare`
# make compare-wasm  times X25519 as WebAssembly beside libsodium.js, under node
#
# Each first installs what it lacks: Debian packages, and a virtual environment in .venv.

PYTHON ?= python3
BIN = .venv/bin

# A package is installed unless the command after its name succeeds.
DEMO_PACKAGES = \
	"python3-venv $(PYTHON) -c 'import ensurepip'" \
	"gcc command -v cc" \
	"libc6-dev echo '\#include <stdio.h>' | cc -E -" \
	"nasm command -v nasm"
AARCH64_PACKAGES = \
	"gcc-aarch64-linux-gnu command -v aarch64-linux-gnu-gcc" \
	"libc6-dev-arm64-cross echo '\#include <stdio.h>' | aarch64-linux-gnu-gcc -E -" \
	"qemu-user command -v qemu-aarch64"
TEST_PACKAGES = $(DEMO_PACKAGES) $(AARCH64_PACKAGES) \
	"bochs command -v bochs" \
	"bochs-term ls /usr/lib/*/bochs/plugins/libbx_term*" \
	"bochsbios ls /usr/share/bochs/BIOS-bochs-latest" \
	"vgabios ls /usr/share/vgabios/vgabios.bin" \
	"clang command -v clang" \
	"clang-19 command -v clang-19" \
	"cmake command -v cmake" \
	"g++ command -v c++" \
	"gdb command -v gdb" \
	"git command -v git" \
	"libgmp-dev echo '\#include <gmp.h>' | cc -E -" \
	"libssl-dev echo '\#include <openssl/evp.h>' | cc -E -" \
	"openssl command -v openssl" \
	"pari-gp command -v gp" \
	"pari-seadata echo 'ellmodulareqn(11); quit(0)' | gp -q -D recover=0" \
	"pkg-config command -v pkg-config" \
	"valgrind command -v valgrind"
MODEL_PACKAGES = "llvm-19 command -v llvm-mca-19"
# The peers' dependencies need cargo 1.85, which Debian 12 has under another name.
NEW_CARGO = $(if $(filter 12.%,$(shell cat /etc/debian_version 2>/dev/null)),cargo-web,cargo)
COMPARE_PACKAGES = $(DEMO_PACKAGES) $(AARCH64_PACKAGES) $(MODEL_PACKAGES) \
	"$(NEW_CARGO) command -v cargo" \
	"clang command -v clang" \
	"libgmp-dev echo '\#include <gmp.h>' | cc -E -" \
	"libsecp256k1-dev echo '\#include <secp256k1_ecdh.h>' | cc -E -" \
	"libsodium-dev echo '\#include <sodium.h>' | cc -E -" \
	"libssl-dev echo '\#include <openssl/evp.h>' | cc -E -"
WASM_PACKAGES = \
	"clang command -v clang" \
	"lld command -v wasm-ld" \
	"nodejs command -v node"
CROSS_PACKAGES = $(WASM_PACKAGES) \
	"cargo command -v cargo" \
	"rust-clippy cargo clippy --version" \
	"golang-go command -v go" \
	"gcc-powerpc-linux-gnu command -v powerpc-linux-gnu-gcc" \
	"libc6-dev-powerpc-cross test -e /usr/powerpc-linux-gnu/include/stdio.h" \
	"gcc-mingw-w64-x86-64-win32 command -v x86_64-w64-mingw32-gcc" \
	"libclang-rt-dev echo 'int main;' | clang -w -fsanitize=address -x c -o /dev/null -" \
	"lld command -v ld.lld" \
	"llvm command -v llvm-objdump" \
	"wine command -v wine" \
	"wine64 wine --version"

define install_missing
@missing=; for entry in $(1); do sh -c "$${entry#* }" >/dev/null 2>&1 || missing="$$missing $${entry%% *}"; done; \
if [ -n "$$missing" ]; then \
	command -v apt-get >/dev/null || { echo "Install what Debian calls:$$missing" >&2; exit 2; }; \
	echo "Installing the missing system packages:$$missing"; \
	sudo=$$([ "$$(id -u)" = 0 ] || echo sudo); \
	$$sudo apt-get update -qq && \
	$$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $$missing; \
fi
endef

demo: .venv/runtime.installed
	$(BIN)/ecgen --prime 2^506-45
	$(MAKE) -C out/p506_45 check

test: lint
	$(BIN)/pytest -q -n auto --dist worksteal

test-all: lint compare-packages
	$(BIN)/pytest -q -n auto --dist worksteal -m "not cross"

test-cross: .venv/dev.installed cross-packages
	$(BIN)/pytest -q -n auto --dist loadgroup -m cross

compare: .venv/runtime.installed compare-packages
	$(BIN)/ecgen compare $(ARGS)

compare-wasm: .venv/runtime.installed
	$(call install_missing,$(WASM_PACKAGES) "npm command -v npm")
	npm install --silent --no-save --no-package-lock --prefix build/wasm libsodium-wrappers@0.8.4
	$(BIN)/ecgen --curve curve25519 --target c --only dh --out build/wasm/curve25519
	clang --target=wasm32 -O2 -nostdlib -Wl,--no-entry,--export-all build/wasm/curve25519/curve25519.c -o build/wasm/curve25519.wasm
	node harness/peers/wasm_x25519.mjs build/wasm/curve25519.wasm build/wasm

lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Rewrites gen/ecgen/targets/x86/measured.json; ARGS=--help lists its options.
defaults: .venv/runtime.installed model-packages
	$(BIN)/python -m ecgen.measure.tuning.defaults $(ARGS)

# The libraries that are committed as examples; a test compares them with fresh ones.
examples: .venv/runtime.installed
	$(BIN)/ecgen --prime 2^255-19
	$(BIN)/ecgen --prime 2^127-1 --ext 2

demo-packages:
	$(call install_missing,$(DEMO_PACKAGES))

test-packages:
	$(call install_missing,$(TEST_PACKAGES))

model-packages:
	$(call install_missing,$(MODEL_PACKAGES))

compare-packages:
	$(call install_missing,$(COMPARE_PACKAGES))

cross-packages: test-packages
	$(call install_missing,$(CROSS_PACKAGES))

.venv/runtime.installed: pyproject.toml constraints.txt | demo-packages
	@echo "Installing ecgen into .venv"
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -c constraints.txt -e .
	@touch $@

.venv/dev.installed: pyproject.toml constraints.txt | test-packages
	@echo "Installing ecgen and its test tools into .venv"
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -c constraints.txt -e '.[dev]'
	@touch $@

.PHONY: demo test test-all test-cross compare compare-wasm lint defaults examples demo-packages test-packages model-packages compare-packages cross-packages
