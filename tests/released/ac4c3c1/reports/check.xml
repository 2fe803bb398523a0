<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="streamcert" tests="1" skipped="0" failures="1" errors="0">
    <testsuite name="check captures/cut.sse" tests="1" skipped="0" errors="0" failures="1">
        <properties>
            <property name="kit_version" value="0.1.0"/>
            <property name="seed" value="0"/>
        </properties>
        <testcase name="captures/cut.sse" classname="openai-chat">
            <failure message="openai-chat/done-missing">openai-chat/done-missing: the body ends without `[DONE]`
streamcert check --dialect openai-chat captures/cut.sse</failure>
        </testcase>
    </testsuite>
</testsuites>
