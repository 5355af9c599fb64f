# For NVIDIA GPUs:  docker build -t cutline:0.2.0 .
# For CPUs:         docker build -t cutline:0.2.0-cpu --build-arg TORCH=cpu .
FROM python:3.12-slim AS build
# PyTorch's default wheels bring the CUDA libraries, so a node needs only its driver.
# Any backend that uv knows, such as cu128, suits an older driver.
ARG TORCH=""
WORKDIR /source
COPY . .
RUN python -m venv /opt/uv && /opt/uv/bin/pip install --no-cache-dir uv
RUN python -m venv --without-pip /opt/cutline \
    && /opt/uv/bin/uv pip install --python /opt/cutline/bin/python --no-cache --compile-bytecode \
        ${TORCH:+--torch-backend=$TORCH} ".[amrlib]"

FROM python:3.12-slim
ARG TORCH=""
# On a GPU, PyTorch's Triton kernels build their launchers with a C compiler as they first run.
RUN if [ "$TORCH" != cpu ]; then \
        apt-get update && apt-get install -y --no-install-recommends gcc libc6-dev \
        && rm -rf /var/lib/apt/lists/*; \
    fi
COPY --from=build /opt/cutline /opt/cutline
RUN useradd --uid 10001 --home-dir /tmp cutline && install -d -o cutline -g cutline /models /memory
ENV PATH=/opt/cutline/bin:$PATH \
    HF_HOME=/models/huggingface \
    CUTLINE_CACHE_DIR=/models/cutline \
    XDG_DATA_HOME=/memory \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility
VOLUME /memory
USER 10001
ENTRYPOINT ["cutline"]
CMD ["worker"]
