// The tests that each runner is given. Some must fail or be skipped, and `outcomes.test.mjs` says which.
const body = JSON.stringify({ model: "demo", stream: true, messages: [{ role: "user", content: "Weather?" }] });
const ask = (url) => fetch(`${url}/v1/chat/completions`, { method: "POST", body });
const cold = { scenario: { parts: [{ text: ["Cold ", "today."] }] } };

module.exports = (streamcert, test, expect) => {
  const { CouldNotRun, assertConforms, certify, check, freePort, readerTests, scriptedModel } = streamcert;
  const slowTest = (name, run) => test(name, run, 60_000);

  slowTest("an answer streams", async () => {
    const model = await scriptedModel([cold, cold, cold]);
    for (const partOf of [(response) => response, (response) => response.body, (response) => response.arrayBuffer()]) {
      expect((await assertConforms(partOf(await ask(model.url)))).text).toBe("Cold today.");
    }
    expect((await model.requests())[0].body).toStrictEqual(JSON.parse(body));
    await model.close();
  });

  slowTest("a model that is left open lets the runner end", async () => {
    await scriptedModel([cold]);
  });

  slowTest("a server is certified", async () => {
    const model = await scriptedModel([cold]);
    await certify(`${model.url}/v1`, { model: "demo", options: ["--case", "text"] });
    await model.close();
    const down = `http://127.0.0.1:${await freePort()}`;
    const refusal = await certify(down, { model: "demo", upstream: await freePort() }).catch((error) => error);
    expect(refusal).toBeInstanceOf(CouldNotRun);
    expect(refusal.message).toMatch(/cannot connect/);
  });

  slowTest("a broken answer", async () => {
    const model = await scriptedModel([{ case: "text.done-missing" }]);
    await assertConforms(ask(model.url)).finally(model.close);
  });

  // It never says that a turn failed.
  const read = async (url) => ({ text: (await check(await fetch(url))).transcript.text });
  const cases = ["text", "text.crlf", "text.cut-in-data", "text.cut-between-events", "tool-call"];
  const options = cases.map((name) => `--case=${name}`);
  readerTests(test, read, { dialect: "openai-chat", reports: ["text"], known: ["crlf", "cut-in-data"], options });
};
