FROM python:3.11-slim-bookworm AS build
ARG EXTRAS=""
WORKDIR /source
COPY . .
RUN python -m venv /opt/fundusight \
    && /opt/fundusight/bin/pip install --no-cache-dir --constraint constraints.txt ".${EXTRAS:+[$EXTRAS]}"

FROM python:3.11-slim-bookworm
RUN useradd --system --uid 10001 --no-create-home fundusight \
    && install --directory --owner fundusight --mode 700 /data
COPY --from=build /opt/fundusight /opt/fundusight
ENV PATH=/opt/fundusight/bin:$PATH FUNDUSIGHT_DATA_DIR=/data
USER 10001
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["fundusight"]
CMD ["serve", "--host", "0.0.0.0", "--no-first-key"]
