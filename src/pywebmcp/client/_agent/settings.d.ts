/** Given by the Python that injects the script. `channel` names the binding, and whatever else is this client's own. */
declare const agentSettings: { channel: string; argumentFormat: "object" | "json" | null };
