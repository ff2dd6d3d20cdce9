import { render } from "preact";
import { useEffect } from "preact/hooks";
import { stayConnected } from "./api.js";
import { Header, Notices } from "./banners.js";
import { Chat } from "./chat.js";
import { ActivityScreen } from "./screens/activity.js";
import { AutomationScreen } from "./screens/automation.js";
import { NewAutomationScreen } from "./screens/automation-forms.js";
import { AutomationsScreen } from "./screens/automations.js";
import { BoardScreen, ThisBrowser } from "./screens/board.js";
import { DeviceScreen } from "./screens/device.js";
import { HistoryScreen } from "./screens/history.js";
import { Home } from "./screens/home.js";
import { TurnScreen } from "./screens/turn.js";
import { Pairing, SignIn } from "./sign-in.js";
import { may, me, outage, overview, route, token } from "./store.js";
import "./page.css";

/** The first of a tab's screens is the one that it opens. */
const tabs = [
  { text: "Home", screens: ["", "devices"], icon: "M4 11l8-7 8 7v9h-5v-6H9v6H4z" },
  {
    text: "Automations",
    screens: ["automations", "new"],
    icon: "M12 3a9 9 0 100 18 9 9 0 000-18zM12 7v5l3 2",
  },
  { text: "History", screens: ["history"], icon: "M4 4v16h16M8 15l4-5 3 3 5-6" },
  { text: "Activity", screens: ["activity", "turns"], icon: "M9 6h11M9 12h11M9 18h11M4 6h1M4 12h1M4 18h1" },
  {
    text: "Board",
    screens: ["board"],
    icon: "M6 6h12v12H6zM10 10h4v4h-4zM9 3v3M15 3v3M9 18v3M15 18v3M3 9h3M3 15h3M18 9h3M18 15h3",
  },
  { text: "Ask", screens: ["ask"], icon: "M4 5h16v11h-9l-4 4v-4H4z" },
];

function Screen({ screen, id }: { screen: string; id: string }) {
  if (screen === "devices") return <DeviceScreen id={id} />;
  if (screen === "automations") return id ? <AutomationScreen id={id} /> : <AutomationsScreen />;
  if (screen === "new") return <NewAutomationScreen />;
  if (screen === "history") return <HistoryScreen />;
  if (screen === "activity") return <ActivityScreen />;
  if (screen === "turns") return <TurnScreen id={id} />;
  return screen === "board" ? <BoardScreen /> : <Home />;
}

function Page() {
  const { screen, id, pairingCode } = route.value;
  const isLoaded = overview.value !== undefined && !pairingCode;
  useEffect(() => scrollTo(0, 0), [screen, id]);
  const content = () => {
    if (pairingCode) return <Pairing code={pairingCode} />;
    if (token.value === null) return <SignIn />;
    if (isLoaded) return <Screen screen={screen} id={id} />;
    return me.value && !may("read") ? <ThisBrowser /> : <p class="empty">Connecting…</p>;
  };
  return (
    <div class="page" data-screen={isLoaded ? screen : "none"} data-offline={outage.value !== undefined}>
      <Header />
      <main key={`${screen}/${id}`}>{content()}</main>
      {isLoaded && <Chat />}
      <footer>
        <Notices />
        {isLoaded && (
          <nav>
            {tabs.map(({ text, screens, icon }) => (
              <a
                key={text}
                href={`#/${screens[0]}`}
                aria-current={screens.includes(screen) ? "page" : undefined}
              >
                <svg viewBox="0 0 24 24" aria-hidden="true">
                  <path d={icon} />
                </svg>
                {text}
              </a>
            ))}
          </nav>
        )}
      </footer>
    </div>
  );
}

if (token.value !== null) void stayConnected();
render(<Page />, document.body);
