// A template on Go's standard library: a small reader of chat streams. Put your SDK's call in read.
package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"runtime"
	"strings"
)

type object = map[string]any

type chunk struct {
	Error   *struct{ Code any }
	Choices []struct {
		Index int
		Delta struct{ Content string }
	}
}

// lines splits at LF, CRLF and CR. A CR that ends a read may be half of a CRLF, so it waits for more.
func lines(data []byte, atEOF bool) (int, []byte, error) {
	end := bytes.IndexAny(data, "\r\n")
	if end < 0 || (data[end] == '\r' && end+1 == len(data) && !atEOF) {
		return 0, nil, nil
	}
	if bytes.HasPrefix(data[end:], []byte("\r\n")) {
		return end + 2, data[:end], nil
	}
	return end + 1, data[:end], nil
}

func read(url string) object {
	response, err := http.Post(url+"/chat/completions", "application/json", strings.NewReader(`{"stream":true}`))
	if err != nil {
		return object{"outcome": "broken"}
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		var refusal struct{ Error struct{ Code any } }
		body, _ := io.ReadAll(response.Body)
		_ = json.Unmarshal(body, &refusal) // A proxy's page has no code.
		return object{"outcome": "error", "error": object{"code": refusal.Error.Code, "status": response.StatusCode}}
	}
	scanner := bufio.NewScanner(response.Body)
	scanner.Buffer(nil, 16<<20)
	scanner.Split(lines)
	text, data := "", []string{}
	for first := true; scanner.Scan(); first = false {
		line := scanner.Text()
		if first {
			line = strings.TrimPrefix(line, "\uFEFF")
		}
		if field, value, _ := strings.Cut(line, ":"); field == "data" {
			data = append(data, strings.TrimPrefix(value, " "))
		} else if field == "error" {
			break
		}
		if line != "" || len(data) == 0 {
			continue
		}
		event, next := strings.Join(data, "\n"), chunk{}
		if data = nil; event == "[DONE]" {
			return object{"outcome": "complete", "text": text}
		} else if json.Unmarshal([]byte(event), &next) != nil || (next.Error == nil && next.Choices == nil) {
			break
		} else if next.Error != nil {
			return object{"outcome": "error", "text": text, "error": object{"code": next.Error.Code}}
		}
		for _, choice := range next.Choices {
			if choice.Index == 0 {
				text += choice.Delta.Content
			}
		}
	}
	return object{"outcome": "broken", "text": text}
}

func main() {
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	hello := object{"protocol": 1, "name": "go template", "version": runtime.Version(), "input": "url",
		"dialects": []string{"openai-chat"}, "reports": []string{"text", "error"}}
	var request struct {
		ID  int
		URL string
	}
	for err := out.Encode(hello); err == nil && in.Decode(&request) == nil; {
		err = out.Encode(object{"id": request.ID, "transcript": read(request.URL)})
	}
}
