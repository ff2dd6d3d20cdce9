/** What the tool loop needs of a chat model. */
export interface Message {
  role: "system" | "user" | "assistant";
  content: string;
}

export interface ChatRequest {
  messages: Message[];
  /** A JSON Schema that the answer is held to, where the provider can. */
  schema: object;
  temperature: number;
  outputTokensMax: number;
}

export interface ChatAnswer {
  text: string;
  promptTokens: number;
  outputTokens: number;
}

export interface TalkingModel {
  chat(request: ChatRequest, signal: AbortSignal): Promise<ChatAnswer>;
  close(): Promise<void>;
}
