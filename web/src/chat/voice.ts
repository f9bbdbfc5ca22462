/** Dictation and reading aloud, where the browser has them. */
import { useEffect, useRef, useState } from "preact/hooks";
import { toast } from "../parts/toasts";

interface Recognition {
  continuous: boolean;
  lang: string;
  onresult: (event: { resultIndex: number; results: SpeechRecognitionResultList }) => void;
  onerror: (event: { error: string }) => void;
  onend: () => void;
  start: () => void;
  stop: () => void;
}

const offered = window as unknown as Record<string, (new () => Recognition) | undefined>;
const Recogniser = offered.SpeechRecognition ?? offered.webkitSpeechRecognition;

export const canDictate = !!Recogniser;
export const canSpeak = "speechSynthesis" in window;

/** Listens for as long as `listening` is set. What it hears is only ever a draft. */
export function useDictation(hear: (text: string) => void): [boolean, (listening: boolean) => void] {
  const [listening, listen] = useState(false);
  const latest = useRef(hear);
  latest.current = hear;
  useEffect(() => {
    if (!listening || !Recogniser) return;
    let wanted = true;
    const recognition = Object.assign(new Recogniser(), { continuous: true, lang: navigator.language });
    recognition.onresult = ({ resultIndex, results }) => {
      for (const result of [...results].slice(resultIndex))
        latest.current(result[0]?.transcript.trim() ?? "");
    };
    recognition.onerror = ({ error }) => {
      if (error === "no-speech") return;
      wanted = false;
      listen(false);
      if (error !== "aborted") toast(`Dictation failed (${error}). Check the microphone's permission.`, true);
    };
    // A browser ends it by itself after a silence.
    recognition.onend = () => wanted && recognition.start();
    recognition.start();
    return () => {
      wanted = false;
      recognition.stop();
    };
  }, [listening]);
  return [listening, listen];
}

/** Reads a reply aloud, or falls silent if something is being read. */
export function speak(markdown: string): void {
  const wasSpeaking = speechSynthesis.speaking;
  speechSynthesis.cancel();
  const text = markdown.replace(/```[\s\S]*?```|\]\(\S+\)|[*_`#>|[]/g, " ");
  if (!wasSpeaking) speechSynthesis.speak(new SpeechSynthesisUtterance(text));
}
