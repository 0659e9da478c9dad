# Installing what the checks need. What is not Debian's is kept in CI_TOOLS, and is installed only once.

# Under root, Postgres runs as another user, who may not enter root's home.
if [ "$(id -u)" -eq 0 ]; then cache=/var/cache; else cache=${XDG_CACHE_HOME:-$HOME/.cache}; fi
tools=${CI_TOOLS:-$cache/council-relay-ci}
umask 022
mkdir -p "$tools"

# `from_conda FOLDER PACKAGE`. One that was interrupted is installed again.
from_conda() {
    [ ! -e "$tools/$1/$2.done" ] || return 0
    rm -rf "${tools:?}/$1"
    micromamba create -y -q -p "$tools/$1" -c conda-forge "$2" && touch "$tools/$1/$2.done"
}

# `from_npm FOLDER`, unless its package.json is the one that was installed there.
from_npm() {
    ! cmp -s "$1/package.json" "$1/node_modules/.installed" || return 0
    from_conda node nodejs=24 &&
        (cd "$1" && PATH="$tools/node/bin:$PATH" npm install --no-audit --no-fund) &&
        cp "$1/package.json" "$1/node_modules/.installed"
}

install_python_packages() {
    if ! uv --version >/dev/null 2>&1; then
        [ -x "$tools/uv/bin/uv" ] || python3 -m pip install --quiet --target "$tools/uv" uv
        export PATH="$tools/uv/bin:$PATH"
    fi
    uv sync --locked --quiet
}

install_node_packages() { from_conda node nodejs=24 && from_npm .; }

# Always the pinned agents, whichever ones the machine has.
install_agents() {
    from_conda node nodejs=24 &&
        install -D -m 644 tests/agents/real/package.json "$tools/agents/package.json" && from_npm "$tools/agents" &&
        install -D -m 644 tests/agents/real/opencode2/package.json "$tools/opencode2/package.json" &&
        from_npm "$tools/opencode2" && from_conda ripgrep ripgrep &&
        ln -sf "$tools/opencode2/node_modules/.bin/opencode2" "$tools/ripgrep/bin/rg" "$tools/agents/node_modules/.bin"
}

# Ollama and llama.cpp, and a tiny model as the one GGUF that both serve.
install_models() {
    local model=$tools/tiny-model
    from_conda ollama 'ollama=0.24=cpu*' && from_conda llama 'llama.cpp=9222=cpu*' &&
        mkdir -p "$tools/model-servers" &&
        ln -sf "$tools/ollama/bin/ollama" "$tools/llama/bin/llama-server" "$tools/model-servers" || return
    [ ! -e "$model/done" ] || return 0
    rm -rf "$model"
    uv tool run --quiet --from huggingface_hub hf download HuggingFaceTB/SmolLM2-135M-Instruct \
        --local-dir "$model/source" --include '*.json' --include merges.txt --include model.safetensors &&
        PATH="$tools/model-servers:$PATH" uv run python -m tests.agents.models.servers "$model/source" "$model" &&
        rm -rf "$model/source" && touch "$model/done"
}

# `chosen` has this major version's server, and none of the programs that come with it.
install_postgres() {
    from_conda "postgres-$1" "postgresql=$1" && mkdir -p "$tools/postgres-$1/chosen" &&
        ln -sf ../bin/postgres "$tools/postgres-$1/chosen/postgres"
}

install_programs() {
    local name missing=() as_root=(env DEBIAN_FRONTEND=noninteractive)
    if ! docker-compose version >/dev/null 2>&1; then
        from_conda compose docker-compose || return
        export PATH="$PATH:$tools/compose/bin"
    fi
    if ! command -v pwsh >/dev/null; then
        from_conda powershell powershell || return
        export PATH="$PATH:$tools/powershell/bin"
    fi
    compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || missing+=(postgresql)
    [ -x /usr/sbin/pgbouncer ] || missing+=(pgbouncer)
    [ -x /usr/sbin/nginx ] || missing+=(nginx)
    for name in caddy chromium curl git openssl tmux; do
        command -v "$name" >/dev/null || missing+=("$name")
    done
    command -v systemd-analyze >/dev/null || missing+=(systemd)
    command -v javac >/dev/null || missing+=(default-jdk-headless)
    [ ${#missing[@]} -gt 0 ] || return 0

    [ "$(id -u)" -eq 0 ] || as_root=(sudo "${as_root[@]}")
    # The tests start their own servers. Unless the machine has its own policy, the packages start none.
    "${as_root[@]}" bash -ec '
        policy=/usr/sbin/policy-rc.d
        if [ ! -e $policy ]; then
            trap "rm $policy" EXIT
            printf "#!/bin/sh\nexit 101\n" >$policy
            chmod +x $policy
        fi
        apt-get update -qq
        apt-get install -y -qq --no-install-recommends "$@"
    ' install "${missing[@]}"
}
