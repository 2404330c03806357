FROM python:3.11-slim AS build
RUN pip install --no-cache-dir uv==0.14.0
ENV UV_PROJECT_ENVIRONMENT=/opt/menusim UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1
WORKDIR /source
# The dependencies get a layer of their own, which a change to the code leaves as it is.
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-dev --no-install-project
COPY . .
RUN uv sync --frozen --no-dev --no-editable

FROM python:3.11-slim
RUN useradd --create-home --uid 10001 menusim
COPY --from=build /opt/menusim /opt/menusim
ENV PATH=/opt/menusim/bin:$PATH
USER 10001
WORKDIR /home/menusim
EXPOSE 8000
CMD ["menusim", "serve", "--host", "0.0.0.0"]
