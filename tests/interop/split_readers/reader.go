// `reader MISTAKE`: a chat reader on net/http that mishandles one kind of split, as an adapter.
package main

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
)

var (
	mistake = os.Args[1]
	lineEnd = regexp.MustCompile("\r\n|\r|\n")
)

type chunk struct {
	Choices []struct{ Delta struct{ Content string } }
}

func lines(body io.Reader) (whole []string) {
	buffer, rest, afterCR := make([]byte, 32<<10), "", false
	for {
		size, err := body.Read(buffer)
		text := string(buffer[:size])
		if mistake == "character" {
			text = string([]rune(text))
		}
		endsInCR := strings.HasSuffix(text, "\r")
		if afterCR && mistake != "crlf" {
			text = strings.TrimPrefix(text, "\n")
		}
		afterCR = endsInCR
		parts := lineEnd.Split(rest+text, -1)
		whole, rest = append(whole, parts[:len(parts)-1]...), parts[len(parts)-1]
		if mistake == "line" {
			rest = ""
		}
		if err != nil {
			return whole
		}
	}
}

func read(url string) (text string, isComplete bool) {
	response, err := http.Post(url, "application/json", nil)
	if err != nil {
		return "", false
	}
	defer response.Body.Close()
	var data []string
	for _, line := range lines(response.Body) {
		if line = strings.TrimPrefix(line, "\ufeff"); strings.HasPrefix(line, "data:") {
			data = append(data, line[5:])
		}
		if line != "" || data == nil {
			continue
		}
		event := strings.TrimSpace(strings.Join(data, "\n"))
		data = nil
		var parsed chunk
		if json.Unmarshal([]byte(event), &parsed) != nil {
			return text, event == "[DONE]"
		}
		if len(parsed.Choices) > 0 {
			text += parsed.Choices[0].Delta.Content
		}
	}
	return text, false
}

func main() {
	out := json.NewEncoder(os.Stdout)
	out.Encode(map[string]any{
		"protocol": 1, "name": "net/http", "dialects": []string{"openai-chat"}, "input": "url", "reports": []string{"text"},
	})
	for in := bufio.NewScanner(os.Stdin); in.Scan(); {
		var request struct {
			ID  int
			URL string
		}
		json.Unmarshal(in.Bytes(), &request)
		transcript := map[string]string{"outcome": "broken"}
		if text, isComplete := read(request.URL); isComplete {
			transcript = map[string]string{"outcome": "complete", "text": text}
		}
		out.Encode(map[string]any{"id": request.ID, "transcript": transcript})
	}
}
