// A template on Java's standard library: a small reader of SSE. Put your SDK's call in read.
// The library has no JSON, so the little that the protocol needs is done by hand.

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PushbackReader;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

public class Adapter {
    static final HttpClient HTTP = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    static List<String> read(String url) throws IOException, InterruptedException {
        var response = HTTP.send(HttpRequest.newBuilder(URI.create(url)).build(), BodyHandlers.ofInputStream());
        try (var body = new PushbackReader(new InputStreamReader(response.body(), UTF_8))) {
            var type = response.headers().firstValue("content-type").orElse("");
            if (response.statusCode() != 200 || !type.startsWith("text/event-stream")) {
                throw new IOException("not an event stream");
            }
            int first = body.read();
            if (first != 0xFEFF && first != -1) body.unread(first);

            List<String> events = new ArrayList<>(), data = new ArrayList<>();
            String name = "", id = "";
            var lines = new BufferedReader(body);
            for (String line; (line = lines.readLine()) != null; ) {
                String[] parts = line.split(": ?", 2);
                String value = parts.length > 1 ? parts[1] : "";
                if (parts[0].equals("data")) data.add(value);
                if (parts[0].equals("event")) name = value;
                if (parts[0].equals("id") && !value.contains("\0")) id = value;
                if (!line.isEmpty()) continue;
                if (!data.isEmpty()) {
                    var event = "{\"event\":%s,\"data\":%s,\"id\":%s}";
                    events.add(event.formatted(quote(name), quote(String.join("\n", data)), quote(id)));
                }
                data.clear();
                name = "";
            }
            return events;
        }
    }

    static String quote(String text) {
        var json = new StringBuilder("\"");
        for (char c : text.toCharArray()) {
            json.append(c < ' ' || c > '~' || c == '"' || c == '\\' ? "\\u%04x".formatted((int) c) : c);
        }
        return json + "\"";
    }

    static String member(String json, String name) {
        return Pattern.compile("\"" + name + "\":\"?([^\",}]*)").matcher(json).results().findFirst().orElseThrow().group(1);
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        System.out.println("{\"protocol\":1,\"name\":\"java template\",\"version\":\"" + Runtime.version().feature()
                + "\",\"input\":\"url\",\"dialects\":[\"sse\"],\"reports\":[\"events\"]}");
        var requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String request; (request = requests.readLine()) != null; ) {
            String transcript;
            try {
                transcript = "{\"outcome\":\"complete\",\"events\":" + read(member(request, "url")) + "}";
            } catch (IOException error) {
                transcript = "{\"outcome\":\"broken\"}";
            }
            System.out.println("{\"id\":" + member(request, "id") + ",\"transcript\":" + transcript + "}");
        }
    }
}
