FROM debian:trixie-slim

RUN apt-get update \
 && apt-get install -y --no-install-recommends \
      python3 python3-venv nats-server libegl1 libopengl0 libgl1 libgl1-mesa-dri \
      libx11-6 libxcursor1 libxi6 libxinerama1 libxrandr2 libportaudio2 \
 && rm -rf /var/lib/apt/lists/* \
 && python3 -m venv /opt/cyclorama
ENV PATH=/opt/cyclorama/bin:$PATH

# The dependencies get a layer of their own, so that a change to the source does not fetch them again.
COPY pyproject.toml constraints.txt /source/
RUN python -c 'import tomllib; print(*tomllib.load(open("/source/pyproject.toml", "rb"))["project"]["dependencies"], sep="\n")' \
      > /source/requirements.txt \
 && pip install --no-cache-dir -q -c /source/constraints.txt -r /source/requirements.txt

COPY . /source
RUN pip install --no-cache-dir -q --no-deps /source \
 && useradd --uid 10001 --create-home cyclorama \
 && install -d -o cyclorama -g cyclorama /data /secret /lab
USER cyclorama
ENV OPENBLAS_NUM_THREADS=1 PYTHONUNBUFFERED=1 CYCLORAMA_DATA=/data
WORKDIR /lab

# Kernels are compiled now, into the user's own cache. On another processor they are compiled again there.
RUN python -m cyclorama_cli.warm_up

ENTRYPOINT ["cyclorama"]
CMD ["--help"]
