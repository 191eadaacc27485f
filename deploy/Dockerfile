# One image for all four services. The build context is the repository's root.
FROM python:3.14-slim-trixie AS base
ENV PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore

FROM base AS wheel
COPY . /source
RUN pip wheel --no-cache-dir --no-deps --wheel-dir /wheel /source

FROM base AS services
ARG TORCH_BUILD=cpu
# numba's parallel kernels run on OpenMP, and on a GPU Triton compiles its launchers from C.
# Debian drops old versions, so a pin would break the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 \
    && if [ "${TORCH_BUILD}" != cpu ]; then apt-get install --yes --no-install-recommends gcc libc6-dev; fi \
    && rm -rf /var/lib/apt/lists/*

# torch has a layer of its own, which a change to the source leaves alone.
# PyTorch's index has few versions of torch's dependencies, so those come from PyPI.
WORKDIR /opt/demar
COPY constraints.txt ./
RUN pip install --no-cache-dir --constraint constraints.txt --no-deps \
        --index-url "https://download.pytorch.org/whl/${TORCH_BUILD}" torch \
    && pip install --no-cache-dir --constraint constraints.txt torch

COPY deploy/requirements.txt ./
COPY --from=wheel /wheel/ ./
RUN pip install --no-cache-dir --constraint constraints.txt --requirement requirements.txt ./*.whl
COPY --chmod=644 deploy/container/*.py ./

# A new volume takes its owner and mode from the folder that it covers.
RUN groupadd --gid 10001 demar \
    && useradd --uid 10001 --gid demar --home-dir /tmp --no-log-init demar \
    && install -d -o demar -g demar /secrets/cluster /secrets/redis /work/runs \
    && install -d -m 1777 /cache

# HOME and USER also suit a user ID that the image does not know. matplotlib writes under HOME.
ENV HOME=/tmp USER=demar NUMBA_CACHE_DIR=/cache/numba TRITON_CACHE_DIR=/cache/triton PYTHONUNBUFFERED=1
USER 10001:10001
WORKDIR /work
CMD ["demar", "--help"]

# `--target starcraft` adds SMAC and SMACv2, apart from demar because they need an old protobuf.
# The game has a licence of its own and is not in the image: mount it at SC2PATH.
FROM services AS starcraft
USER 0:0
COPY deploy/requirements-starcraft.txt /opt/demar/
RUN python -m venv /opt/starcraft \
    && /opt/starcraft/bin/pip install --no-cache-dir --no-deps --requirement /opt/demar/requirements-starcraft.txt
ENV SC2PATH=/opt/StarCraftII
USER 10001:10001

# The last stage is the one built by default.
FROM services
